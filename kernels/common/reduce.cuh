// Reducing what each thread has found, tier by tier: warp, block, cluster. Day 62 explains the
// tiers in steps 2, 5 and 6.
//
// They work on any partial result: a struct of floats with a function combine(a, b), and with
// Partial::empty() for the result of no values at all.
#pragma once
#include "cluster.cuh"
#include "types.cuh"

// ANCHOR: partials
struct Sum {
    float value;
    __device__ static Sum empty() { return {0}; }
};
__device__ inline Sum combine(Sum a, Sum b) {
    return {a.value + b.value};
}

struct Max {
    float value;
    __device__ static Max empty() { return {-INFINITY}; }
};
__device__ inline Max combine(Max a, Max b) {
    return {fmaxf(a.value, b.value)};
}
// ANCHOR_END: partials

// A shuffle moves one word, so a partial result goes float by float.
template <typename Partial, typename Shuffle>
__device__ Partial shuffled(Partial partial, Shuffle shuffle) {
    float* words = reinterpret_cast<float*>(&partial);
    for (int i = 0; i < sizeof(Partial) / sizeof(float); ++i) words[i] = shuffle(words[i]);
    return partial;
}

// ANCHOR: warp
// Splits the warp into runs of LANES lanes, a power of two, and gives each lane its run's result.
template <int LANES = WARP, typename Partial>
__device__ Partial warp_reduce(Partial mine) {
    for (int offset = LANES / 2; offset > 0; offset /= 2) {
        const auto down = [=](float x) { return __shfl_down_sync(ALL_LANES, x, offset, LANES); };
        mine = combine(mine, shuffled(mine, down));
    }
    return shuffled(mine, [](float x) { return __shfl_sync(ALL_LANES, x, 0, LANES); });
}
// ANCHOR_END: warp

// ANCHOR: block
// Gives the block's result to all its threads. THREADS is a power of two. A kernel may call it
// once for each type of Partial: a second call would write the array while some still read it.
template <int THREADS, typename Partial>
__device__ Partial block_reduce_once(Partial mine) {
    if constexpr (THREADS <= WARP) {
        return warp_reduce<THREADS>(mine);
    } else {
        constexpr int WARPS = THREADS / WARP;
        __shared__ Partial of_warp[WARPS];
        mine = warp_reduce(mine);
        if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = mine;
        __syncthreads();  // every warp's entry is written
        return warp_reduce<WARPS>(of_warp[threadIdx.x % WARPS]);
    }
}

// The same as often as you like, at the price of a second barrier.
template <int THREADS, typename Partial>
__device__ Partial block_reduce(Partial mine) {
    if constexpr (THREADS > WARP) __syncthreads();  // every entry of the last call is read
    return block_reduce_once<THREADS>(mine);
}
// ANCHOR_END: block

// Gives the cluster's result to all its threads. Call it once, after wait_for_cluster_start().
template <int THREADS, int BLOCKS, typename Partial>
__device__ Partial cluster_reduce_once(Partial mine) {
    mine = block_reduce_once<THREADS>(mine);
    if constexpr (BLOCKS > 1) {
        __shared__ Partial of_block[BLOCKS];
        if (threadIdx.x < BLOCKS) *in_block(&of_block[blockIdx.x % BLOCKS], threadIdx.x) = mine;
        cluster_sync();  // every block's entry has arrived
        mine = warp_reduce<BLOCKS>(of_block[threadIdx.x % BLOCKS]);
    }
    return mine;
}

// The same as often as you like.
template <int THREADS, int BLOCKS, typename Partial>
__device__ Partial cluster_reduce(Partial mine) {
    if constexpr (BLOCKS == 1) {
        return block_reduce<THREADS>(mine);
    } else {
        cluster_sync();  // every block has started, and has read the entries of the last call
        return cluster_reduce_once<THREADS, BLOCKS>(mine);
    }
}

__device__ constexpr int power_of_two_within(int most) {
    return most < 2 ? 1 : 2 * power_of_two_within(most / 2);
}

// Combines entry(first), entry(first + step), ... below `count`. Entries that come from memory
// are best asked for several at once, so that the thread waits once for them all.
template <int AT_ONCE, typename Partial, typename Index, typename Entry>
__device__ Partial combine_every(int step, Index first, Index count, Entry entry) {
    Partial mine = Partial::empty();
    for (Index k = first; k < count; k += AT_ONCE * step) {
        Partial entries[AT_ONCE];
        for (int j = 0; j < AT_ONCE; ++j)
            entries[j] = k + j * step < count ? entry(k + j * step) : Partial::empty();
        // The first is taken as it is: combining it with an empty one might round it.
        mine = k == first ? entries[0] : combine(mine, entries[0]);
        for (int j = 1; j < AT_ONCE; ++j) mine = combine(mine, entries[j]);
    }
    return mine;
}

// Many reductions side by side, each by as many lanes as the block can spare: results[r] becomes
// the reduction of entry(r, 0) to entry(r, count - 1). The whole block calls it, while no thread is
// still reading `results`.
template <int THREADS, int RESULTS, int AT_ONCE = 1, typename Partial, typename Entry>
__device__ void reduce_many_once(Partial* results, int count, Entry entry) {
    constexpr int LANES = power_of_two_within(THREADS / RESULTS < WARP ? THREADS / RESULTS : WARP);
    const int lane = threadIdx.x % LANES, thread_group = threadIdx.x / LANES;
    // A warp goes round as one, for the shuffles, and only while its first group has a result.
    const int groups_before = thread_group % (WARP / LANES);
    for (int r = thread_group; r - groups_before < RESULTS; r += THREADS / LANES) {
        const auto of_result = [&](int k) { return entry(r, k); };
        const Partial whole = warp_reduce<LANES>(
            combine_every<AT_ONCE, Partial>(LANES, lane, r < RESULTS ? count : 0, of_result));
        if (r < RESULTS && lane == 0) results[r] = whole;
    }
    __syncthreads();  // every result is written, and every entry read
}

// The same as often as you like.
template <int THREADS, int RESULTS, int AT_ONCE = 1, typename Partial, typename Entry>
__device__ void reduce_many(Partial* results, int count, Entry entry) {
    __syncthreads();  // the last call's results are read
    reduce_many_once<THREADS, RESULTS, AT_ONCE>(results, count, entry);
}
