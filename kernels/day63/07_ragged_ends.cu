// Step 7: keep 16-byte access when channels and groups do not begin on 16-byte boundaries.
// The aligned body of a group is held as in step 6. The loose elements before and after it go one
// to a thread, and a pack that crosses into the next channel is normalised element by element.
// Traffic: one read and one write. Only the loose elements are read twice.
#include "../common/channels.cuh"
#include "../common/held.cuh"

constexpr int LINE_BYTES = 128;

// ANCHOR: straddle
template <int N, typename W>
__device__ Pack<N> normalise_at(const Normaliser<W>& normalise, Pack<N> pack, Cursor<u32> at) {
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
template <typename T, typename W, int THREADS, int BLOCKS, int IN_REGISTERS>
__global__ void __launch_bounds__(THREADS, BLOCKS_TO_FIT<THREADS>)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps) {
    constexpr int N = FULL_PACK<T>, STRIDE = THREADS * N;
    const u32 group = blockIdx.x / BLOCKS, rank = blockIdx.x % BLOCKS;
    const int size = channels * pixels;
    x += group * i64(size);
    y += group * i64(size);

    // ANCHOR: peel
    // The body begins on a cache line, so that each warp writes whole lines.
    const int head = min(size, int((0 - u64(y)) % LINE_BYTES / sizeof(T)));
    const int body = (size - head) / N * N;
    const int loose = rank == 0 ? size - body : 0;
    const auto place_of = [&](int k) { return k < head ? k : k + body; };

    const int slice = slice_size<T, BLOCKS>(body), first = head + rank * slice;
    const Held<T, THREADS, IN_REGISTERS> held(x + first, min(slice, head + body - first));
    // ANCHOR_END: peel
    Cursor<u32> at(first + held.start, STRIDE, pixels);
    if constexpr (BLOCKS > 1) wait_for_cluster_start();

    Moments mine{};
    for (int k = threadIdx.x; k < loose; k += THREADS)
        mine = merge(mine, {1, float(x[place_of(k)]), 0});
    held.for_each([&](int, Pack<N> pack) { mine = merge(mine, moments_of(pack)); });

    const Normaliser normalise(cluster_merge<THREADS, BLOCKS>(mine), eps, weight, bias,
                               group % groups * channels);
    held.for_each([&](int i, Pack<N> pack) {
        store_pack(y + first + i, normalise_at(normalise, pack, at));
        at.advance();
    });
    for (int k = threadIdx.x; k < loose; k += THREADS) {
        const u32 i = place_of(k);
        store_pack(y + i, normalise(load_pack<1>(x + i), i / at.pixels));
    }

    if (rank == 0 && threadIdx.x == 0) {
        mean[group] = normalise.mean;
        rstd[group] = normalise.rstd;
    }
}
