// Copies a matrix to one with another stride or type.
#pragma once
#include "types.cuh"

// A block takes THREADS * EACH elements of a row. `to` gets zeros from `columns` up to `width`.
template <typename From, typename To, int THREADS, int EACH>
__global__ void copy_matrix(const From* from, i64 from_stride, To* to, i64 to_stride, i64 columns,
                            i64 width) {
    const u32 pieces = (width + THREADS * EACH - 1) / (THREADS * EACH), row = blockIdx.x / pieces;
    const i64 first = (blockIdx.x - row * pieces) * i64(THREADS * EACH) + threadIdx.x;
    from += row * from_stride + first, to += row * to_stride + first;
    float values[EACH];  // all are asked for before any is stored, so the thread waits once
    for (int i = 0; i < EACH; ++i)
        values[i] = first + i * THREADS < columns ? float(from[i * THREADS]) : 0;
    for (int i = 0; i < EACH; ++i)
        if (first + i * THREADS < width) to[i * THREADS] = To(values[i]);
}
