// Mean and variance that never subtract two large sums, merged tier by tier: pack, warp, block,
// cluster. Day 63 explains them in steps 2 and 5.
#pragma once
#include "cluster.cuh"
#include "pack.cuh"

// Of some set of values. All zeros stands for the empty set.
struct Moments {
    float count, mean, variance;
};

// ANCHOR: merge
__device__ inline Moments merge(Moments a, Moments b) {
    const float count = a.count + b.count;
    // An exact division is a dozen instructions and a branch. This is one, and good to 1e-7.
    const float each = __fdividef(1.0f, fmaxf(count, 1.0f));
    const float share_a = a.count * each, share_b = b.count * each;
    const float gap = b.mean - a.mean;
    return {count, a.mean + share_b * gap,
            share_a * (a.variance + share_b * gap * gap) + share_b * b.variance};
}
// ANCHOR_END: merge

// ANCHOR: moments_of
template <int N>
__device__ Moments moments_of(const Pack<N>& pack) {
    // Summed in pairs, so that N equal values give back exactly that value.
    Pack<N> sums = pack;
    for (int stride = 1; stride < N; stride *= 2)
        for (int i = 0; i < N; i += 2 * stride) sums.item[i] += sums.item[i + stride];
    const float mean = sums.item[0] / N;
    float squares = 0;
    for (int i = 0; i < N; ++i) squares += (pack.item[i] - mean) * (pack.item[i] - mean);
    return {N, mean, squares / N};
}
// ANCHOR_END: moments_of

// Merges the first LANES lanes, a power of two, and gives the result to the whole warp.
template <int LANES = WARP>
__device__ Moments warp_merge(Moments mine) {
    for (int offset = LANES / 2; offset > 0; offset /= 2)
        mine = merge(mine, {__shfl_down_sync(ALL_LANES, mine.count, offset),
                            __shfl_down_sync(ALL_LANES, mine.mean, offset),
                            __shfl_down_sync(ALL_LANES, mine.variance, offset)});
    return {__shfl_sync(ALL_LANES, mine.count, 0), __shfl_sync(ALL_LANES, mine.mean, 0),
            __shfl_sync(ALL_LANES, mine.variance, 0)};
}

// Gives the block's moments to all its threads. THREADS is a power of two. Call it once a kernel.
template <int THREADS>
__device__ Moments block_merge(Moments mine) {
    constexpr int WARPS = THREADS / WARP;
    mine = warp_merge(mine);
    if constexpr (WARPS > 1) {
        __shared__ Moments of_warp[WARPS];
        if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = mine;
        __syncthreads();  // every warp's entry is written
        mine = warp_merge<WARPS>(of_warp[threadIdx.x % WARPS]);
    }
    return mine;
}

// Gives the cluster's moments to all its threads. Call it once, after wait_for_cluster_start().
template <int THREADS, int BLOCKS>
__device__ Moments cluster_merge(Moments mine) {
    mine = block_merge<THREADS>(mine);
    if constexpr (BLOCKS > 1) {
        __shared__ Moments of_block[BLOCKS];
        if (threadIdx.x < BLOCKS) *in_block(&of_block[blockIdx.x % BLOCKS], threadIdx.x) = mine;
        cluster_sync();  // every block's entry has arrived
        mine = warp_merge<BLOCKS>(of_block[threadIdx.x % BLOCKS]);
    }
    return mine;
}
