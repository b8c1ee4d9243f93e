// A RowLoader for rows of a few elements that are not whole vectors, such as 21 classes. A thread
// owns a row. A warp's 32 rows touch, so it moves them as one run, through shared memory.
#pragma once
#include "row_loader.cuh"

template <int COLUMNS>
struct ShortRows : ThreadGroup<1, 1> {
    __device__ static bool leads(const RowChunk& chunk) { return chunk.row.exists; }

    template <typename T>
    __device__ static void prefetch(const Batch&, Rows<const T>) {}

    template <typename T, int TENSORS>
    struct Fragment {
        T* own;  // its row of the first tensor, which the block's rows of the next come after
        bool is_live;

        template <typename Visit>
        __device__ void for_each(Visit visit) const {
            if (!is_live) return;
#pragma unroll
            for (int i = 0; i + 8 <= COLUMNS; i += 8) visit_at<8>(i, visit);
            if constexpr (COLUMNS % 8 > 0) visit_at<COLUMNS % 8>(COLUMNS / 8 * 8, visit);
        }

        template <int N, typename Visit>
        __device__ void visit_at(int first, Visit visit) const {
            Vec<N> vecs[TENSORS];
            for (int t = 0; t < TENSORS; ++t)
                for (int i = 0; i < N; ++i)
                    vecs[t].item[i] = float(own[t * BLOCK * COLUMNS + first + i]);
            visit(first, vecs);
        }
    };

    template <typename T, typename... Others>
    __device__ static auto load(const RowChunk& chunk, Rows<const T> first, Others... others) {
        extern __shared__ uint4 staged_vecs[];
        T* own = reinterpret_cast<T*>(staged_vecs) + threadIdx.x * COLUMNS;
        const u32 live = __ballot_sync(ALL_LANES, chunk.row.is_live);
        const Rows<const T> tensors[] = {first, others...};
        for (int t = 0; t <= sizeof...(Others); ++t)
            move_rows<true>(tensors[t][chunk.row.number], own + t * BLOCK * COLUMNS, live);
        wait_for_copies();
        __syncwarp();  // every lane's copies have arrived
        return Fragment<T, 1 + sizeof...(Others)>{own, chunk.row.is_live};
    }

    // The result takes the place of the first tensor, so this is a fragment's last use.
    template <typename T, typename Fragment, typename Finish>
    __device__ static void store(const RowChunk& chunk, Rows<T> to, const Fragment& fragment,
                                 Finish finish) {
        fragment.for_each([&](int first, const auto& vecs) {
            const auto result = finish(first, vecs);
            for (int i = 0; i < length_of(result); ++i) fragment.own[first + i] = T(result.item[i]);
        });
        if (!to.first) return;
        for (int i = 0; i < COLUMNS && !chunk.row.is_live; ++i)
            fragment.own[i] = T(chunk.row.filler);
        const u32 existing = __ballot_sync(ALL_LANES, chunk.row.exists);
        __syncwarp();  // every lane's row is written
        move_rows<false>(fragment.own, to[chunk.row.number], existing);
    }

  private:
    // The warp copies those of its rows that have a bit in `wanted`. Each lane gives its own row.
    template <bool LOADS, typename T>
    __device__ static void move_rows(const T* from, T* to, u32 wanted) {
        constexpr u32 N = MAX_VEC<T>;
        const u32 lane = threadIdx.x % WARP;
        from -= lane * COLUMNS, to -= lane * COLUMNS;
        const auto move_vector = [&](u32 i) {
            if (LOADS) return copy_vec_async(to + i, from + i);
            *reinterpret_cast<uint4*>(to + i) = *reinterpret_cast<const uint4*>(from + i);
        };
        // Working out which rows a vector holds costs ten times as much as moving it.
        if (wanted == ALL_LANES) {
#pragma unroll
            for (u32 i = 0; i < WARP * COLUMNS; i += WARP * N)
                if (i + lane * N < WARP * COLUMNS) move_vector(i + lane * N);
            return;
        }
#pragma unroll 1
        for (u32 i = lane * N; i < WARP * COLUMNS; i += WARP * N) {
            const u32 rows = (2u << (i + N - 1) / COLUMNS) - (1u << i / COLUMNS);
            if ((wanted & rows) == rows) {
                move_vector(i);
            } else {
                for (u32 e = i; e < i + N; ++e)
                    if (wanted >> e / COLUMNS & 1) to[e] = from[e];
            }
        }
    }
};
