// A thread's share of a run of elements: which packs it owns, and which loose elements. Day 62
// explains this in steps 7 and 8.
#pragma once
#include "types.cuh"

// ANCHOR: share
// Packs of N elements at first, first + stride, ..., while they are before `end`. Then up to LOOSE
// single elements. Places count from the start of the run.
template <int PACK, int LOOSE_ELEMENTS = 0, typename Index = int>
struct Share {
    static constexpr int N = PACK, LOOSE = LOOSE_ELEMENTS;
    using Place = Index;
    Place first, stride, end;
    Place loose[LOOSE + 1];  // -1 where there is none, and C++ has no empty arrays
};

// For a run that begins on a pack's boundary and is a whole number of packs long.
template <int N, int TEAM>
__device__ Share<N> even_share(int member, int length) {
    return {member * N, TEAM * N, length};
}
// ANCHOR_END: share

// ANCHOR: ragged
// For a run that begins at `start`, wherever that is. Its body begins on the next boundary, and the
// head before it and the tail after its last whole pack are dealt out one by one.
template <int N, int TEAM, typename T>
__device__ auto ragged_share(int member, int length, const T* start) {
    // A body that begins on a cache line is quicker to write, if the team has hands for the head.
    constexpr int LINE = 128 / sizeof(T);
    constexpr int BOUNDARY = TEAM / 2 < N ? N : TEAM / 2 < LINE ? TEAM / 2 : LINE;
    constexpr int MOST_LOOSE = (BOUNDARY - 1) + (N - 1), LOOSE = (MOST_LOOSE + TEAM - 1) / TEAM;

    const int head = min(length, int((0 - u64(start)) / sizeof(T) % BOUNDARY));
    const int body = (length - head) / N * N;
    Share<N, LOOSE> share{head + member * N, TEAM * N, head + body};
    for (int k = 0, i = member; k < LOOSE; ++k, i += TEAM)
        share.loose[k] = i < head ? i : i + body < length ? i + body : -1;
    return share;
}
// ANCHOR_END: ragged
