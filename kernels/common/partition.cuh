// A thread's partition of a run of elements: which vectors it owns, and which elements of the head
// and tail. Day 62 explains this in steps 7 and 8.
#pragma once
#include "types.cuh"

// ANCHOR: partition
// Vectors of N elements at first, first + stride, ..., while they are before `end`. Then up to
// PEELED single elements. Places count from the start of the run.
template <int VEC, int PEELED_ELEMENTS = 0, typename Index = int>
struct Partition {
    static constexpr int N = VEC, PEELED = PEELED_ELEMENTS;
    using Place = Index;
    Place first, stride, end;
    Place peeled[PEELED + 1];  // -1 where there is none, and C++ has no empty arrays
};

// For a run that begins on a vector's boundary and is a whole number of vectors long.
template <int N, int GROUP_SIZE>
__device__ Partition<N> even_partition(int rank, int length) {
    return {rank * N, GROUP_SIZE * N, length};
}
// ANCHOR_END: partition

// ANCHOR: peeled
// For a run that begins at `start`, wherever that is. Its body begins on the next boundary, and the
// head before it and the tail after its last whole vector are peeled off and dealt out one by one.
template <int N, int GROUP_SIZE, typename T>
__device__ auto peeled_partition(int rank, int length, const T* start) {
    // A body that begins on a cache line is quicker to write, given enough threads for the head.
    constexpr int LINE = 128 / sizeof(T);
    constexpr int BOUNDARY = GROUP_SIZE / 2 < N ? N : GROUP_SIZE / 2 < LINE ? GROUP_SIZE / 2 : LINE;
    constexpr int MOST_PEELED = (BOUNDARY - 1) + (N - 1),
                  PEELED = (MOST_PEELED + GROUP_SIZE - 1) / GROUP_SIZE;

    const int head = min(length, int((0 - u64(start)) / sizeof(T) % BOUNDARY));
    const int body = (length - head) / N * N;
    Partition<N, PEELED> partition{head + rank * N, GROUP_SIZE * N, head + body};
    for (int k = 0, i = rank; k < PEELED; ++k, i += GROUP_SIZE)
        partition.peeled[k] = i < head ? i : i + body < length ? i + body : -1;
    return partition;
}
// ANCHOR_END: peeled
