// Step 3: vectorize, to move 16 bytes an instruction, and stop dividing for every element.
// A thread owns vectors of N neighbouring elements. The host picks an N that divides the pixels, so
// a vector lies in one channel and needs one update, one weight and one bias.
// Traffic: two reads and one write, a vector at a time.
#include "../day63/channels.cuh"

template <typename T, typename W, int THREADS, int N>
__global__ void __launch_bounds__(THREADS)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps) {
    constexpr int STRIDE = THREADS * N;
    const i64 size = channels * pixels;
    const int start = threadIdx.x * N;
    x += blockIdx.x * size;
    y += blockIdx.x * size;

    // ANCHOR: passes
    // load_vec and store_vec move N elements as one uint4, or a narrower type if N is small.
    Welford mine{};
#pragma unroll 4
    for (i64 i = start; i < size; i += STRIDE) mine = combine(mine, welford_of(load_vec<N>(x + i)));

    const Normaliser normalise(block_reduce_once<THREADS>(mine), eps, weight, bias,
                               blockIdx.x % groups * channels);
    Cursor<i64> at(start, STRIDE, pixels);  // keeps at.channel equal to i / pixels, by adding
#pragma unroll 4
    for (i64 i = start; i < size; i += STRIDE, at.advance())
        store_vec(y + i, normalise(load_vec<N>(x + i), at.channel));
    // ANCHOR_END: passes

    if (threadIdx.x == 0) {
        mean[blockIdx.x] = normalise.mean;
        rstd[blockIdx.x] = normalise.rstd;
    }
}
