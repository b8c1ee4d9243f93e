// Step 6: hold part of the slice in registers, so that more blocks fit on a multiprocessor.
// A thread owns the same packs as in step 5. Its first four stay in registers, which would have
// stood idle, and only the rest take shared memory. A cluster of one is a plain block, on any card.
// Traffic: one read and one write.
#include "../common/channels.cuh"
#include "../common/held.cuh"

// ANCHOR: kernel
template <typename T, typename W, int THREADS, int BLOCKS, int IN_REGISTERS>
__global__ void __launch_bounds__(THREADS, BLOCKS_TO_FIT<THREADS>)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps) {
    constexpr int N = FULL_PACK<T>, STRIDE = THREADS * N;
    const u32 group = blockIdx.x / BLOCKS, rank = blockIdx.x % BLOCKS;
    const int size = channels * pixels;
    const int slice = slice_size<T, BLOCKS>(size), first = rank * slice;
    x += group * i64(size) + first;
    y += group * i64(size) + first;

    const Held<T, THREADS, IN_REGISTERS> held(x, min(slice, size - first));
    Cursor<u32> at(first + held.start, STRIDE, pixels);
    if constexpr (BLOCKS > 1) wait_for_cluster_start();

    Moments mine{};
    held.for_each([&](int, Pack<N> pack) { mine = merge(mine, moments_of(pack)); });

    const Normaliser normalise(cluster_merge<THREADS, BLOCKS>(mine), eps, weight, bias,
                               group % groups * channels);
    held.for_each([&](int i, Pack<N> pack) {
        store_pack(y + i, normalise(pack, at.channel));
        at.advance();
    });
    // ANCHOR_END: kernel

    if (rank == 0 && threadIdx.x == 0) {
        mean[group] = normalise.mean;
        rstd[group] = normalise.rstd;
    }
}
