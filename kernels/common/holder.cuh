// Day 62's row machinery under one name, for kernels that work on a batch: a team holds a row, or a
// piece of one, unless its label says that it is not to be read.
#pragma once
#include "batch.cuh"
#include "held.cuh"
#include "team.cuh"

template <int N>
__device__ constexpr int length_of(const Pack<N>&) {
    return N;
}

// What one team works on.
struct Piece {
    Row row;
    i64 column;
    int length;
};

__device__ inline Piece whole_row(const Batch& batch, i64 number) {
    const Row row = batch.row(number);
    return {row, 0, row.exists ? int(batch.columns) : 0};
}

// A row's entry in what an earlier launch found for each.
template <typename Summary>
__device__ Summary of_row(const Summary* summaries, const Row& row) {
    return row.exists ? summaries[row.number] : Summary::empty();
}

// Each row is cut into `pieces` of up to `length` elements, which are numbered row after row.
struct Cut {
    i64 pieces, length;

    __device__ Piece piece(const Batch& batch, i64 number) const {
        if (pieces == 1) return whole_row(batch, number);
        // Now each piece has a block, so 32 bits will do, and they divide much faster.
        const u32 row = u32(number) / u32(pieces);
        const i64 column = (u32(number) - row * u32(pieces)) * length;
        return {batch.row(row), column, int(min(length, batch.columns - column))};
    }
};

// ANCHOR: holder
template <typename Team, int IN_REGISTERS, bool STASH, int N, bool RAGGED>
struct Holder : Team {
    // Whether this is the one thread that speaks for the piece.
    __device__ static bool leads(const Piece& piece) {
        return Team::member() == 0 && piece.row.exists;
    }

    // Starts loading this thread's share of the piece of each tensor.
    template <typename... T>
    __device__ static auto load(const Piece& piece, Rows<const T>... tensors) {
        return load_from(piece, {tensors[piece.row.number] + piece.column...});
    }

    // Writes finish(place, packs) over what is held, or the filler over a row that is not live.
    template <typename T, typename Held, typename Finish>
    __device__ static void store(const Piece& piece, Rows<T> to, const Held& held, Finish finish) {
        T* start = to[piece.row.number] + piece.column;
        if (to.first && !piece.row.is_live) fill(start, piece.length, piece.row.filler);
        held.for_each([&](int i, const auto& packs) {
            const auto result = finish(i, packs);
            if (to.first) store_pack<Cache::WriteBack>(start + i, result);
        });
    }
    // ANCHOR_END: holder

    // ANCHOR: prefetch
    // A cluster is slow to start, for all its blocks must find room at once. So each asks for the
    // row of one that will start soon, which then finds its loads under way.
    template <typename T>
    __device__ static void prefetch(const Batch& batch, Rows<const T> tensor) {
        constexpr int BLOCKS = Team::SIZE / Team::BLOCK, BLOCKS_AHEAD = 96;
        if constexpr (BLOCKS > 1) {
            const Row row = batch.row(Team::number() + BLOCKS_AHEAD / BLOCKS);
            const int part = int(batch.columns) / BLOCKS;
            if (row.is_live) prefetch_run(tensor[row.number] + blockIdx.x % BLOCKS * part, part);
        }
    }
    // ANCHOR_END: prefetch

  private:
    template <typename T>
    __device__ static auto share_of(const T* start, int length) {
        if constexpr (RAGGED) {
            return ragged_share<N, Team::SIZE>(Team::member(), length, start);
        } else {
            return even_share<N, Team::SIZE>(Team::member(), length);
        }
    }

    template <typename T, int TENSORS>
    __device__ static auto load_from(const Piece& piece, const T* const (&starts)[TENSORS]) {
        const int length = piece.row.is_live ? piece.length : 0;
        return hold<IN_REGISTERS, STASH>(starts, 0, share_of(starts[0], length));
    }

    template <typename T>
    __device__ static void fill(T* start, int length, float value) {
        const auto share = share_of(start, length);
        Pack<N> pack;
        for (float& item : pack.item) item = value;
#pragma unroll 1
        for (int i = share.first; i < share.end; i += share.stride)
            store_pack<Cache::WriteBack>(start + i, pack);
        for (int k = 0; k < share.LOOSE; ++k)
            if (share.loose[k] >= 0) start[share.loose[k]] = T(value);
    }
};
