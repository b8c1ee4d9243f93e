// What the backward kernels share. Day 75 explains it in step 7.
#pragma once
#include "../day75/causal.cuh"

// The gradients that one launch works out.
enum Part { DQ = 1, DK = 2, DV = 4 };

// ANCHOR: sides
// The queries' side is q and dout, and the keys' is k and v. A block owns rows of one side, and
// goes through the other's.
template <typename Matrix>
struct Side {
    Matrix for_scores, for_dweights;
};

// All that the gradient needs of a query's other scores.
struct alignas(8) Saved {
    float lse, dout_dot_out;
};
// ANCHOR_END: sides

// Each head's entries are padded to whole tiles.
constexpr int SAVED_ROWS = 128;

__device__ inline i64 place_of_saved(const Problem& problem, Corner queries) {
    const int padded = (problem.queries + SAVED_ROWS - 1) / SAVED_ROWS * SAVED_ROWS;
    return (i64(queries.sample) * problem.heads + queries.head) * padded + queries.top;
}

// `together` is as in step 4. Of the tiles that meet it, a block takes one run in each launch.
struct Route {
    int together, first_tile, most_tiles;
};

// A block's OWNED rows, and the tiles of STREAMED rows of the other side that meet them.
template <bool OWNS_KEYS, int OWNED, int STREAMED>
struct Walk {
    Corner own;
    Mask mask;
    int group, skipped, tiles;
    int own_end, other_end;  // no row from there on may count

    __device__ Walk(const Problem& problem, Route route)
        : group(problem.group()), skipped(route.first_tile) {
        // The first keys are seen by the most queries.
        own = OWNS_KEYS ? longest_first(problem.batch, problem.key_heads, problem.keys, OWNED,
                                        route.together)
                        : last_queries_first(problem, OWNED, route.together);
        mask = problem.mask(own.sample);
        own_end = OWNS_KEYS ? mask.length : problem.queries;
        other_end = OWNS_KEYS ? problem.queries : mask.seen_by(own.top + OWNED - 1);
        tiles = (other_end + STREAMED - 1) / STREAMED;
        if (OWNS_KEYS) tiles = own.top < own_end ? (tiles - first_query_tile()) * group : 0;
        tiles = min(max(tiles - skipped, 0), route.most_tiles);
    }

    // Keys meet the queries of every head in their group.
    __device__ Corner other(int tile) const {
        tile += skipped;
        if (!OWNS_KEYS) return {own.sample, own.head / group, other_end - (tile + 1) * STREAMED};
        const int top = (first_query_tile() + tile / group) * STREAMED;
        return {own.sample, own.head * group + tile % group, top};
    }

    // From other(tile) to other(tile + 1), with no division.
    __device__ void advance(Corner& corner) const {
        if (!OWNS_KEYS)
            corner.top -= STREAMED;
        else if (++corner.head == (own.head + 1) * group)
            corner.head -= group, corner.top += STREAMED;
    }

    __device__ int first_query_tile() const { return max(0, own.top - mask.ahead + 1) / STREAMED; }

    // Masks the tile that begins at `first`, for a warp's rows from `row` on in the block's.
    __device__ void hide_from(Accumulator<STREAMED>& dots, int row, int first) const {
        const int top = own.top + row;
        if (!OWNS_KEYS) return hide(dots, mask, top, first);
        if (top + 15 < first + mask.ahead) return;
        for (int i = 0; i < 2; ++i)
            for (int j = 0; j < STREAMED / 4; ++j)
                if (top + row_of(i) >= first + column_of(j) + mask.ahead)
                    dots.item[i][j] = -INFINITY;
    }

    // Padding gets zeros, whatever its sums have come to.
    template <typename T, int WIDTH>
    __device__ void store(Heads<T> to, const Accumulator<WIDTH>& sums, float factor, int row,
                          const Problem& problem) const {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
            const int position = own.top + row + row_of(i);
            const float zeros[WIDTH / 4] = {};
            T* first = to.at(own.sample, own.head, position);
            if (position < own_end)
                store_row(first, sums.item[i], factor, problem.width);
            else if (OWNS_KEYS && position < problem.keys)
                store_row(first, zeros, 1, problem.width);
        }
    }
};
