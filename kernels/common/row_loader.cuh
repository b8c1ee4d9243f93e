// Day 62's row machinery under one name, for kernels that work on a batch: a thread group loads a
// row, or a chunk of one, unless its label says that it is not to be read.
#pragma once
#include "batch.cuh"
#include "fragment.cuh"
#include "thread_group.cuh"

template <int N>
__device__ constexpr int length_of(const Vec<N>&) {
    return N;
}

// What one thread group works on.
struct RowChunk {
    Row row;
    i64 column;
    int length;
};

__device__ inline RowChunk whole_row(const Batch& batch, i64 number) {
    const Row row = batch.row(number);
    return {row, 0, row.exists ? int(batch.columns) : 0};
}

// A row's entry in what an earlier launch found for each.
template <typename Partial>
__device__ Partial of_row(const Partial* partials, const Row& row) {
    return row.exists ? partials[row.number] : Partial::empty();
}

// Each row is cut into `chunks` of up to `length` elements, which are numbered row after row.
struct Chunking {
    i64 chunks, length;

    __device__ RowChunk chunk(const Batch& batch, i64 number) const {
        if (chunks == 1) return whole_row(batch, number);
        // Now each chunk has a block, so 32 bits will do, and they divide much faster.
        const u32 row = u32(number) / u32(chunks);
        const i64 column = (u32(number) - row * u32(chunks)) * length;
        return {batch.row(row), column, int(min(length, batch.columns - column))};
    }
};

// ANCHOR: row_loader
template <typename ThreadGroup, int IN_REGISTERS, bool STAGED, int N, bool PEELS>
struct RowLoader : ThreadGroup {
    // Whether this is the one thread that speaks for the chunk.
    __device__ static bool leads(const RowChunk& chunk) {
        return ThreadGroup::rank() == 0 && chunk.row.exists;
    }

    // Starts loading this thread's fragment of the chunk of each tensor.
    template <typename... T>
    __device__ static auto load(const RowChunk& chunk, Rows<const T>... tensors) {
        return load_from(chunk, {tensors[chunk.row.number] + chunk.column...});
    }

    // Writes finish(place, vecs) for the fragment, or the filler over a row that is not live.
    template <typename T, typename Fragment, typename Finish>
    __device__ static void store(const RowChunk& chunk, Rows<T> to, const Fragment& fragment,
                                 Finish finish) {
        T* start = to[chunk.row.number] + chunk.column;
        if (to.first && !chunk.row.is_live) fill(start, chunk.length, chunk.row.filler);
        fragment.for_each([&](int i, const auto& vecs) {
            const auto result = finish(i, vecs);
            if (to.first) store_vec<Cache::WriteBack>(start + i, result);
        });
    }
    // ANCHOR_END: row_loader

    // ANCHOR: prefetch
    // A cluster is slow to start, for all its blocks must find room at once. So each asks for the
    // row of one that will start soon, which then finds its loads under way.
    template <typename T>
    __device__ static void prefetch(const Batch& batch, Rows<const T> tensor) {
        constexpr int BLOCKS = ThreadGroup::SIZE / ThreadGroup::BLOCK, BLOCKS_AHEAD = 96;
        if constexpr (BLOCKS > 1) {
            const Row row = batch.row(ThreadGroup::number() + BLOCKS_AHEAD / BLOCKS);
            const int part = int(batch.columns) / BLOCKS;
            if (row.is_live) prefetch_run(tensor[row.number] + blockIdx.x % BLOCKS * part, part);
        }
    }
    // ANCHOR_END: prefetch

  private:
    template <typename T>
    __device__ static auto partition_of(const T* start, int length) {
        if constexpr (PEELS) {
            return peeled_partition<N, ThreadGroup::SIZE>(ThreadGroup::rank(), length, start);
        } else {
            return even_partition<N, ThreadGroup::SIZE>(ThreadGroup::rank(), length);
        }
    }

    template <typename T, int TENSORS>
    __device__ static auto load_from(const RowChunk& chunk, const T* const (&starts)[TENSORS]) {
        const int length = chunk.row.is_live ? chunk.length : 0;
        return load_fragment<IN_REGISTERS, STAGED>(starts, 0, partition_of(starts[0], length));
    }

    template <typename T>
    __device__ static void fill(T* start, int length, float value) {
        const auto partition = partition_of(start, length);
        Vec<N> vec;
        for (float& item : vec.item) item = value;
#pragma unroll 1
        for (int i = partition.first; i < partition.end; i += partition.stride)
            store_vec<Cache::WriteBack>(start + i, vec);
        for (int k = 0; k < partition.PEELED; ++k)
            if (partition.peeled[k] >= 0) start[partition.peeled[k]] = T(value);
    }
};
