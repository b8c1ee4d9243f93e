// Step 5: multiply on the tensor cores, 16x8x16 at a time, and feed them by asynchronous copies.
// A block owns a 128x128 tile of c, and each of its four warps owns a 64x64 quarter.
// Traffic: as in step 4. Rows of a and b must be whole vectors.
#include "../day73/mma.cuh"
#include "../day73/product.cuh"

namespace tensor_cores {

constexpr int TILE = 128, DEPTH = 64, THREADS = 128, STAGES = 3;

// ANCHOR: fetch
using SharedTile = Swizzled<TILE>;
struct Stage {
    SharedTile a, b;
};

template <typename Operand>
__device__ void fetch(SharedTile& shared_tile, Operand operand, i64 top, i64 rows, i64 start,
                      i64 k) {
    const int vec = threadIdx.x % 8, first_row = threadIdx.x / 8;
    const auto* from = operand.at(top + first_row, start + vec * 8);
    const int rows_left = start + vec * 8 < k ? min(rows - top, i64(TILE)) - first_row : 0;
#pragma unroll
    for (int i = 0; i < TILE; i += THREADS / 8) {
        uint4& to = shared_tile.at(first_row + i, vec);
        if (i < rows_left) copy_vec_async(&to, from + i * operand.stride);
        if (i >= rows_left) to = make_uint4(0, 0, 0, 0);
    }
}
// ANCHOR_END: fetch

// ANCHOR: multiply
// Every eighth row, and of every eight columns a pair. Four lanes share those rows.
using Sums = ThreadTile<8, 8, 16, 2, 4>;

template <typename T>
__device__ void multiply(Stage& stage, int top, int left, Sums& c) {
    const int lane = threadIdx.x % WARP;
#pragma unroll
    for (int vec = 0; vec < 8; vec += 2) {
        // Four 16x16 fragments of each. In b's, the two halves along k come first, as mma() wants.
        u32 a[4][4], b[4][4];
        for (int i = 0; i < 4; ++i) {
            load_matrices(a[i], &stage.a.at(top + 16 * i + lane % 16, vec + lane / 16));
            const int row_of_b = left + 16 * i + lane / 16 * 8 + lane % 8;
            load_matrices(b[i], &stage.b.at(row_of_b, vec + lane / 8 % 2));
        }
        for (int i = 0; i < 8; i += 2)
            for (int j = 0; j < 16; j += 2)
                mma<IS_BF16<T>>(&c.sums[i].item[j], &c.sums[i + 1].item[j], a[i / 2],
                                &b[j / 4][j % 4]);
    }
}
// ANCHOR_END: multiply

// ANCHOR: kernel
template <typename A, typename B, typename Out, typename Epilogue>
__global__ void __launch_bounds__(THREADS, 2)
    product(A a, B b, Output<Out> c, Sizes size, Epilogue epilogue) {
    extern __shared__ Stage stages[];
    const auto tile = TileOrder<TILE, TILE>(size).corner(blockIdx.x);
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int top = warp / 2 * 64, left = warp % 2 * 64, rounds = (size.k + DEPTH - 1) / DEPTH;
    Sums thread_tile{tile.top + top + lane / 4, tile.left + left + lane % 4 * 2};

    const auto ask_for = [&](int round) {
        if (round < rounds) {
            fetch(stages[round % STAGES].a, a, tile.top, size.m, i64(round) * DEPTH, size.k);
            fetch(stages[round % STAGES].b, b, tile.left, size.n, i64(round) * DEPTH, size.k);
        }
        commit_copies();  // even an empty group, so that the wait below always means the same
    };
    for (int round = 0; round < STAGES - 1; ++round) ask_for(round);
    for (int round = 0; round < rounds; ++round) {
        wait_for_copies_but<STAGES - 2>();
        __syncthreads();  // this round's stage has arrived, and the last round's is read
        ask_for(round + STAGES - 1);
        multiply<typename A::Element>(stages[round % STAGES], top, left, thread_tile);
    }
    epilogue(thread_tile, size);
    if constexpr (Epilogue::STORES) c.store(thread_tile, size);
}
// ANCHOR_END: kernel

}  // namespace tensor_cores
