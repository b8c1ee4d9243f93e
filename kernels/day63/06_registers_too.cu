// Step 6: hold part of the group in registers, so that more blocks fit on an SM.
// This is day 62's thread group, partition and fragment: rank r owns vectors r, r + GROUP_SIZE, ...
// Its first four stay in registers, and only the rest are staged in shared memory. A small group
// gets a few lanes of a warp.
// Traffic: one read and one write.
#include "../common/fragment.cuh"
#include "../common/thread_group.cuh"
#include "../day63/channels.cuh"

// ANCHOR: kernel
template <typename T, typename W, typename ThreadGroup, int IN_REGISTERS, bool STAGED>
__global__ void __launch_bounds__(ThreadGroup::BLOCK, ThreadGroup::BLOCKS_TO_FIT)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps, u32 all_groups) {
    const u32 group = ThreadGroup::number();
    const int size = group < all_groups ? channels * pixels : 0;
    const i64 start = group * i64(size);
    const auto partition = even_partition<MAX_VEC<T>, ThreadGroup::SIZE>(ThreadGroup::rank(), size);

    const T* inputs[] = {x};
    const auto fragment = load_fragment<IN_REGISTERS, STAGED>(inputs, start, partition);
    Cursor<u32> at(partition.first, partition.stride, pixels);
    ThreadGroup::assemble();

    Welford mine{};
    fragment.for_each([&](int, const auto& vecs) { mine = combine(mine, welford_of(vecs[0])); });

    const Normaliser normalise(ThreadGroup::reduce_once(mine), eps, weight, bias,
                               group % groups * channels);
    fragment.for_each([&](int i, const auto& vecs) {
        store_vec(y + start + i, normalise(vecs[0], at.channel));
        at.advance();
    });
    // ANCHOR_END: kernel

    if (ThreadGroup::rank() == 0 && group < all_groups) {
        mean[group] = normalise.mean;
        rstd[group] = normalise.rstd;
    }
}
