// Step 8 for `best`, where it suits the shape to work out the transpose of c, as b times a. A
// tile's height is fixed and its width is not, so swapping the operands lets the width follow m.
// Traffic: as in step 8, but a sector of c is all that leaves in one piece.
#include "../day73/08_pairs.cu"

// An epilogue that does the storing itself. The rows of c must be whole pairs of elements.
template <typename Out>
struct StoreTransposed {
    static constexpr bool STORES = false;
    Out* c;
    i64 stride;

    // Lanes 4 apart hold neighbouring rows. They trade, so that one has both of the upper rows and
    // the other both of the lower, and eight lanes store a run of 16.
    template <typename ThreadTile>
    __device__ void operator()(const ThreadTile& thread_tile, Sizes size) const {
        const bool takes_upper = threadIdx.x / 4 % 2 == 0;
        const i64 row = takes_upper ? thread_tile.row(0) : thread_tile.row(1) - 1;
        const int columns =
            row < size.m ? min(size.n - thread_tile.left, i64(ThreadTile::STRIP)) : 0;
        Out* first = c + thread_tile.left * stride + row;
#pragma unroll
        for (int j = 0; j < ThreadTile::COLUMNS; ++j) {
            const float upper = thread_tile.sums[0].item[j], lower = thread_tile.sums[1].item[j];
            const float traded = __shfl_xor_sync(ALL_LANES, takes_upper ? lower : upper, 4);
            const Vec<2> pair{takes_upper ? upper : traded, takes_upper ? traded : lower};
            if (ThreadTile::offset(j) < columns)
                store_vec(first + ThreadTile::offset(j) * stride, pair);
        }
    }
};
