// Step 4: read the row once, into registers, with a kernel that is compiled for its length.
// Thread t owns vectors t, t + THREADS, ... of N neighbouring elements. The host picks N and
// THREADS from the length, so THREADS need not be a whole number of warps.
// Traffic: one read of each input and one write, which is the floor.
#include "../common/softmax.cuh"

// ANCHOR: partial
// Gives the result of the first `lanes` lanes to each of them. The others need not exist.
template <typename Partial>
__device__ Partial reduce_first_lanes(Partial mine, int lanes, u32 present) {
    for (int offset = WARP / 2; offset > 0; offset /= 2) {
        const auto down = [=](float x) { return __shfl_down_sync(present, x, offset); };
        const Partial other = shuffled(mine, down);
        if (threadIdx.x % WARP + offset < lanes) mine = combine(mine, other);  // or it is garbage
    }
    return shuffled(mine, [=](float x) { return __shfl_sync(present, x, 0); });
}

template <int THREADS, typename Partial>
__device__ Partial any_block_reduce(Partial mine) {
    constexpr int WARPS = (THREADS + WARP - 1) / WARP;
    const int warp = threadIdx.x / WARP, lanes = min(WARP, THREADS - warp * WARP);
    mine = reduce_first_lanes(mine, lanes, ALL_LANES >> (WARP - lanes));

    __shared__ Partial of_warp[WARPS];
    if (threadIdx.x % WARP == 0) of_warp[warp] = mine;
    __syncthreads();  // every warp's entry is written
    // The last warp may have too few lanes to take an entry each.
    Partial whole = of_warp[0];
    for (int other = 1; other < WARPS; ++other) whole = combine(whole, of_warp[other]);
    return whole;
}
// ANCHOR_END: partial

// ANCHOR: kernel
template <typename Pass, int COLUMNS, int THREADS, int N>
__global__ void __launch_bounds__(THREADS) softmax(Pass pass) {
    constexpr int STRIDE = THREADS * N, VECS = (COLUMNS + STRIDE - 1) / STRIDE;
    const i64 first = blockIdx.x * i64(COLUMNS) + threadIdx.x * N;
    // When the threads divide the row evenly, the compiler can see that this is always true.
    const auto owns = [](int k) {
        return COLUMNS % STRIDE == 0 || threadIdx.x * N + k * STRIDE < COLUMNS;
    };

    // Registers have no addresses, so each index must be known when compiling: hence the unrolling.
    Vec<N> fragment[VECS][Pass::INPUTS];
#pragma unroll
    for (int k = 0; k < VECS; ++k)
        if (owns(k)) load_vecs(fragment[k], pass.inputs, first + k * STRIDE);

    auto mine = Pass::Partial::empty();
#pragma unroll
    for (int k = 0; k < VECS; ++k)
        if (owns(k)) mine = Pass::accumulate(mine, fragment[k]);
    const auto whole = any_block_reduce<THREADS>(mine);

#pragma unroll
    for (int k = 0; k < VECS; ++k)
        if (owns(k)) store_vec(pass.output + first + k * STRIDE, Pass::finish(whole, fragment[k]));
}
// ANCHOR_END: kernel
