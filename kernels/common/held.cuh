// A block's slice of a tensor, held on chip so that it can be gone over twice and read once.
// Day 63 explains this in steps 4 to 6.
#pragma once
#include "pack.cuh"

// How many of `size` elements each of BLOCKS blocks takes: whole warps' worth of packs, so that no
// two blocks write to the same cache line.
template <typename T, int BLOCKS>
__device__ int slice_size(int size) {
    constexpr int ROW = WARP * FULL_PACK<T>;
    return (size + BLOCKS * ROW - 1) / (BLOCKS * ROW) * ROW;
}

// For __launch_bounds__: room for 1024 threads on a multiprocessor, which leaves each 64 registers.
// Some cards hold no more than 16 blocks.
template <int THREADS>
constexpr int BLOCKS_TO_FIT = THREADS < 64 ? 16 : 1024 / THREADS;

// ANCHOR: held
// Thread t holds packs t, t + THREADS, ...: the first IN_REGISTERS of them in registers, and the
// rest in dynamic shared memory.
template <typename T, int THREADS, int IN_REGISTERS>
struct Held {
    static constexpr int N = FULL_PACK<T>, STRIDE = THREADS * N;
    static constexpr int FIRST_STASHED = IN_REGISTERS * STRIDE;
    uint4 packs[IN_REGISTERS];
    T* stash;
    int start, length;

    // Starts every load and waits for none. `length` is a multiple of N, or below 1.
    __device__ Held(const T* from, int length) : start(threadIdx.x * N), length(length) {
        extern __shared__ uint4 stash_packs[];
        stash = reinterpret_cast<T*>(stash_packs);
        // Unrolled, because registers have no addresses: each index must be known when compiling.
#pragma unroll
        for (int k = 0, i = start; k < IN_REGISTERS; ++k, i += STRIDE)
            if (i < length) packs[k] = *reinterpret_cast<const uint4*>(from + i);
        for (int i = start + FIRST_STASHED; i < length; i += STRIDE)
            copy_pack_async(stash + (i - FIRST_STASHED), from + i);
    }

    // Calls visit(i, pack) for each of this thread's packs in order, where i is its first element.
    template <typename Visit>
    __device__ void for_each(Visit visit) const {
#pragma unroll
        for (int k = 0, i = start; k < IN_REGISTERS; ++k, i += STRIDE)
            if (i < length) visit(i, load_pack<N>(reinterpret_cast<const T*>(&packs[k])));
        wait_for_copies();
        for (int i = start + FIRST_STASHED; i < length; i += STRIDE)
            visit(i, load_pack<N>(stash + (i - FIRST_STASHED)));
    }
};
// ANCHOR_END: held
