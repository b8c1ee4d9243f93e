// A thread group: the threads that share one row. It may be a few lanes of a warp, a block, or a
// cluster of blocks. Day 62 meets each kind in steps 4 to 6.
#pragma once
#include "reduce.cuh"

// ANCHOR: thread_group
// THREADS threads in each of BLOCKS blocks, both powers of two.
template <int THREADS, int BLOCKS>
struct ThreadGroup {
    static constexpr int SIZE = THREADS * BLOCKS;
    // Groups within a warp share their block with others.
    static constexpr int BLOCK = THREADS <= WARP ? 128 : THREADS;
    // For __launch_bounds__: 1024 threads on an SM, which leaves each 64 registers.
    static constexpr int BLOCKS_TO_FIT = 1024 / BLOCK;

    __device__ static i64 number() { return (u64(blockIdx.x) * BLOCK + threadIdx.x) / SIZE; }
    __device__ static int rank() { return (blockIdx.x * BLOCK + threadIdx.x) % SIZE; }

    template <typename Partial>
    __device__ static Partial reduce(Partial mine) {
        return cluster_reduce<THREADS, BLOCKS>(mine);
    }

    // Call it before reduce_once(), best while loads are under way, when the wait costs nothing.
    __device__ static void assemble() {
        if constexpr (BLOCKS > 1) wait_for_cluster_start();
    }

    // It saves a barrier, but a kernel may call it only once for each type of Partial.
    template <typename Partial>
    __device__ static Partial reduce_once(Partial mine) {
        return cluster_reduce_once<THREADS, BLOCKS>(mine);
    }
};
// ANCHOR_END: thread_group
