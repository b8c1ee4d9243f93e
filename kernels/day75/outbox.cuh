// A lane's pairs of results lie apart, and would fill half a sector at a time. So a warp turns its
// 16 rows round in shared memory, and stores whole vectors.
#pragma once
#include "../day75/fragments.cuh"

struct Outbox {
    Swizzled<16> box;

    // Stores sums * factor for the rows from `corner` on that come before `end`.
    template <typename Out, int WIDTH>
    __device__ void send(Heads<Out> to, Corner corner, int end, int width,
                         const Accumulator<WIDTH>& sums, const float (&factor)[2]) {
        constexpr int N = MAX_VEC<Out>;
        const int lane = threadIdx.x % WARP;
        Out* first = to.at(corner.sample, corner.head, corner.top);
#pragma unroll
        for (int left = 0; left < WIDTH; left += 8 * N) {
            __syncwarp();  // the box has been emptied
#pragma unroll
            for (int j = 0; j < 2 * N; j += 2)
                for (int i = 0; i < 2; ++i) {
                    const float* pair = &sums.item[i][left / 4 + j];
                    put<Out>(row_of(i), column_of(j), pair[0] * factor[i], pair[1] * factor[i]);
                }
            __syncwarp();  // and filled
#pragma unroll
            for (int i = 0; i < 16; i += 4) {
                const int row = i + lane / 8, column = left + lane % 8 * N;
                uint4* vec = reinterpret_cast<uint4*>(first + row * to.position_stride + column);
                if (corner.top + row < end && column < width) *vec = box.at(row, lane % 8);
            }
        }
    }

  private:
    template <typename Out>
    __device__ void put(int row, int column, float low, float high) {
        constexpr int N = MAX_VEC<Out>;
        Out* pair = reinterpret_cast<Out*>(&box.at(row, column / N)) + column % N;
        if constexpr (N == 4) store_vec(pair, Vec<2>{low, high});
        if constexpr (N == 8) *reinterpret_cast<u32*>(pair) = round_pair<IS_BF16<Out>>(low, high);
    }
};
