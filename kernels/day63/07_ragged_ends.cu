// Step 7: keep 16-byte access when channels and groups do not begin on 16-byte boundaries.
// A group's loose ends are dealt out as a row's were on day 62. What is new is a pack that crosses
// into the next channel, which is normalised element by element.
// Traffic: one read and one write.
#include "../common/channels.cuh"
#include "../common/held.cuh"
#include "../common/team.cuh"

// ANCHOR: straddle
template <int N, typename W>
__device__ Pack<N> normalise_at(const Normaliser<W>& normalise, Pack<N> pack, u32 place,
                                Cursor<u32> at) {
    if (N == 1) return normalise(pack, place / at.pixels);  // loose, and so off the cursor's path
    if (at.pixel + N <= at.pixels) return normalise(pack, at.channel);
    for (int i = 0; i < N; ++i) {
        pack.item[i] = normalise(Pack<1>{pack.item[i]}, at.channel).item[0];
        if (++at.pixel == at.pixels) {
            at.pixel = 0;
            at.channel += 1;
        }
    }
    return pack;
}
// ANCHOR_END: straddle

// x and y must lie equally far past a 16-byte boundary.
template <typename T, typename W, typename Team, int IN_REGISTERS, bool STASH>
__global__ void __launch_bounds__(Team::BLOCK, Team::BLOCKS_TO_FIT)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps, u32 all_groups) {
    const u32 group = Team::number();
    const int size = group < all_groups ? channels * pixels : 0;
    const i64 start = group * i64(size);
    const auto share = ragged_share<FULL_PACK<T>, Team::SIZE>(Team::member(), size, y + start);

    const T* inputs[] = {x};
    const auto held = hold<IN_REGISTERS, STASH>(inputs, start, share);
    Cursor<u32> at(share.first, share.stride, pixels);
    Team::assemble();

    Moments mine{};
    held.for_each([&](int, const auto& packs) { mine = merge(mine, moments_of(packs[0])); });

    const Normaliser normalise(Team::merge_once(mine), eps, weight, bias,
                               group % groups * channels);
    held.for_each([&](u32 i, const auto& packs) {
        store_pack(y + start + i, normalise_at(normalise, packs[0], i, at));
        at.advance();
    });

    if (Team::member() == 0 && group < all_groups) {
        mean[group] = normalise.mean;
        rstd[group] = normalise.rstd;
    }
}
