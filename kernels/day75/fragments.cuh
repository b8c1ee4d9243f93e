// Matrices as the tensor cores keep them: tiles in shared memory, and fragments in registers. Day
// 75 explains them in step 3.
#pragma once
#include "../day73/mma.cuh"
#include "../day75/attention.cuh"

#ifndef KERNEL_DAYS_SIMULATOR
// ANCHOR: transposed
// As load_matrices(), but a lane gets the pair at column l / 4, and rows l % 4 * 2 and the next.
__device__ inline void load_matrices_transposed(u32 (&pairs)[4], const void* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                 : "r"(u32(__cvta_generic_to_shared(row)))
                 : "memory");
}
// ANCHOR_END: transposed

// One instruction rounds two numbers, and puts the first in the low half.
template <bool BF16>
__device__ u32 round_pair(float low, float high) {
    u32 pair;
    if constexpr (BF16) asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    if constexpr (!BF16) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}
#endif

// Rows of 16-bit elements, as swizzled boxes of 64 columns each.
template <int ROWS, int WIDTH>
struct Tile {
    Swizzled<ROWS> boxes[WIDTH / 64];
    __device__ uint4& at(int row, int vec) { return boxes[vec / 8].at(row, vec % 8); }
};

// Starts copying rows of a head. Those before 0 or from `end` on become zeros, as do the columns
// past `width`.
template <int THREADS, Cache CACHE = Cache::Normal, int ROWS, int WIDTH, typename T>
__device__ void fetch(Tile<ROWS, WIDTH>& tile, Heads<const T> from, Corner corner, int end,
                      int width) {
    constexpr int VECS = WIDTH / 8, AT_ONCE = THREADS / VECS;
    const int vec = threadIdx.x % VECS, first_row = threadIdx.x / VECS;
    const T* next = from.at(corner.sample, corner.head, corner.top + first_row) + vec * 8;
    const i64 step = AT_ONCE * from.position_stride;
    const auto copy = [&](int row) {
        if (CACHE == Cache::EvictFirst) copy_vec_async_evict_first(&tile.at(row, vec), next);
        if (CACHE != Cache::EvictFirst) copy_vec_async(&tile.at(row, vec), next);
    };
    // Nearly every tile is whole, and a test for each row would cost more than its copy.
    if (corner.top >= 0 && corner.top + ROWS <= end && vec * 8 < width) {
#pragma unroll
        for (int i = 0; i < ROWS; i += AT_ONCE, next += step) copy(first_row + i);
        return;
    }
#pragma unroll 1
    for (int row = first_row; row < ROWS; row += AT_ONCE, next += step) {
        const bool exists = u32(corner.top + row) < end && vec * 8 < width;
        if (exists) copy(row);
        if (!exists) tile.at(row, vec) = make_uint4(0, 0, 0, 0);
    }
}

// ANCHOR: accumulator
// A lane's part of a warp's 16 rows of sums. Four neighbouring lanes share two rows, eight apart,
// and each has a pair of every eight columns.
template <int COLUMNS>
struct Accumulator {
    float item[2][COLUMNS / 4];
};

__device__ inline int row_of(int i) {
    return threadIdx.x % WARP / 4 + 8 * i;
}

__device__ inline int column_of(int j) {
    return j / 2 * 8 + threadIdx.x % 4 * 2 + j % 2;
}

// The same in 16 bits. That is just how the tensor cores want a left operand, 16 columns at a time.
template <int COLUMNS>
struct Rounded {
    u32 pairs[COLUMNS / 16][4];
};

template <typename T, int COLUMNS>
__device__ Rounded<COLUMNS> rounded(const Accumulator<COLUMNS>& sums) {
    Rounded<COLUMNS> operand;
#pragma unroll
    for (int j = 0; j < COLUMNS / 4; j += 2)
        for (int i = 0; i < 2; ++i)
            operand.pairs[j / 4][j % 4 + i] =
                round_pair<IS_BF16<T>>(sums.item[i][j], sums.item[i][j + 1]);
    return operand;
}
// ANCHOR_END: accumulator

// A lane's part of one row of an accumulator.
template <typename Out, int EACH>
__device__ void store_row(Out* to, const float (&item)[EACH], float factor, int width) {
#pragma unroll
    for (int j = 0; j < EACH; j += 2)
        if (j / 2 * 8 < width)
            store_vec(to + column_of(j), Vec<2>{item[j] * factor, item[j + 1] * factor});
}
