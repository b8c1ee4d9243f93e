// What the losses share: rows that may lie apart, labels that say which of them count, and the
// launches that come before and after a loss's own. Day 71 explains it in step 1.
#pragma once
#include "overlap.cuh"
#include "reduce.cuh"

// ANCHOR: rows
// Rows that begin `stride` elements apart. An output that is not wanted has no `first`.
template <typename T>
struct Rows {
    T* first;
    i64 stride;
    __device__ T* operator[](i64 row) const { return first + row * stride; }
};

struct Row {
    i64 number, label;
    bool exists;   // the last block may reach past the last row
    bool is_live;  // only a live row may be read
    float weight;  // what its loss is multiplied by
    float scale;   // and its gradient
    float filler;  // the loss and the gradient of a row that is not live
};
// ANCHOR_END: rows

// One label a row, in either width, or none at all.
struct Labels {
    const int* narrow;
    const i64* wide;
    i64 ignore_index;

    __device__ bool exist() const { return narrow || wide; }
    __device__ i64 operator[](i64 row) const { return wide ? wide[row] : narrow[row]; }
};

// ANCHOR: row
struct Batch {
    Labels labels;
    i64 rows, columns;
    const float* live_rows;  // what to divide by, if it had to be counted
    i64 divisor;             // and if not
    const float* dloss;      // the upstream gradient, if it is not 1
    i64 dloss_stride;
    float* losses;  // what the tree will add up

    __device__ Row row(i64 number) const {
        if (number >= rows) return {number};
        const i64 label = labels.exist() ? labels[number] : 0;
        const bool is_ignored = labels.exist() && label == labels.ignore_index;
        const bool is_bad = labels.exist() && !is_ignored && (label < 0 || label >= columns);
        const float weight = 1 / (live_rows ? *live_rows : float(divisor));
        const float scale = dloss ? weight * dloss[number * dloss_stride] : weight;
        // The filler for a bad label is infinity times 0, which is NaN.
        return {
            number, label, true, !is_ignored && !is_bad, weight, scale, is_bad ? INFINITY * 0 : 0};
    }

    // Gives losses[index] its part of a row's loss.
    __device__ void report(const Row& row, i64 index, float loss) const {
        losses[index] = row.is_live ? row.weight * loss : row.filler;
    }
};
// ANCHOR_END: row

// ANCHOR: add_up
// One level of a tree: each block adds up THREADS * EACH terms, always in the same order.
template <int THREADS, int EACH>
__global__ void __launch_bounds__(THREADS) add_up(const float* terms, float* sums, i64 count) {
    const i64 first = blockIdx.x * i64(THREADS * EACH), end = min(count, first + THREADS * EACH);
    let_next_kernel_start();
    wait_for_kernel_before();  // it is launched early, to save the gap between two launches
    const auto term = [=](i64 i) { return Sum{terms[i]}; };
    const Sum mine = combine_every<EACH, Sum>(THREADS, first + threadIdx.x, end, term);
    const Sum whole = block_reduce_once<THREADS>(mine);
    if (threadIdx.x == 0) sums[blockIdx.x] = whole.value;
}
// ANCHOR_END: add_up

// ANCHOR: count
// The first level of the tree that counts the rows not ignored. It also reports bad labels.
template <int THREADS, int EACH>
__global__ void __launch_bounds__(THREADS)
    count_rows(Labels labels, i64 rows, i64 classes, float* sums, u64* first_bad_row) {
    const i64 first = blockIdx.x * i64(THREADS * EACH) + threadIdx.x;
    let_next_kernel_start();  // it can load its rows meanwhile
    i64 mine[EACH];           // all are asked for before any is looked at, so the thread waits once
    for (int k = 0; k < EACH; ++k)
        mine[k] = first + k * THREADS < rows ? labels[first + k * THREADS] : labels.ignore_index;

    Sum count = Sum::empty();
    for (int k = 0; k < EACH; ++k) {
        if (mine[k] == labels.ignore_index) continue;
        count.value += 1;
        if (mine[k] < 0 || mine[k] >= classes) atomicMin(first_bad_row, u64(first + k * THREADS));
    }
    count = block_reduce_once<THREADS>(count);
    if (threadIdx.x == 0) sums[blockIdx.x] = count.value;
}
// ANCHOR_END: count
