// Step 6: hold part of the group in registers, so that more blocks fit on a multiprocessor.
// This is day 62's team, share and `Held`: member m owns packs m, m + TEAM, ... Its first four stay
// in registers, and only the rest take shared memory. A small group gets a few lanes of a warp.
// Traffic: one read and one write.
#include "../common/channels.cuh"
#include "../common/held.cuh"
#include "../common/team.cuh"

// ANCHOR: kernel
template <typename T, typename W, typename Team, int IN_REGISTERS, bool STASH>
__global__ void __launch_bounds__(Team::BLOCK, Team::BLOCKS_TO_FIT)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps, u32 all_groups) {
    const u32 group = Team::number();
    const int size = group < all_groups ? channels * pixels : 0;
    const i64 start = group * i64(size);
    const auto share = even_share<FULL_PACK<T>, Team::SIZE>(Team::member(), size);

    const T* inputs[] = {x};
    const auto held = hold<IN_REGISTERS, STASH>(inputs, start, share);
    Cursor<u32> at(share.first, share.stride, pixels);
    Team::assemble();

    Moments mine{};
    held.for_each([&](int, const auto& packs) { mine = merge(mine, moments_of(packs[0])); });

    const Normaliser normalise(Team::merge_once(mine), eps, weight, bias,
                               group % groups * channels);
    held.for_each([&](int i, const auto& packs) {
        store_pack(y + start + i, normalise(packs[0], at.channel));
        at.advance();
    });
    // ANCHOR_END: kernel

    if (Team::member() == 0 && group < all_groups) {
        mean[group] = normalise.mean;
        rstd[group] = normalise.rstd;
    }
}
