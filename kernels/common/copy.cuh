// Copies a matrix to one with another stride, type or size.
#pragma once
#include "types.cuh"

// A block takes THREADS * EACH elements of a row of `to`, which is `width` wide. It gets zeros
// wherever it reaches past the rows and columns of `from`.
template <typename From, typename To, int THREADS, int EACH>
__global__ void copy_matrix(const From* from, i64 from_stride, i64 rows, i64 columns, To* to,
                            i64 to_stride, i64 width) {
    const u32 chunks = (width + THREADS * EACH - 1) / (THREADS * EACH), row = blockIdx.x / chunks;
    const i64 first = (blockIdx.x - row * chunks) * i64(THREADS * EACH) + threadIdx.x;
    const i64 length = row < rows ? columns : 0;
    from += row * from_stride + first, to += row * to_stride + first;
    float values[EACH];  // all are asked for before any is stored, so the thread waits once
    for (int i = 0; i < EACH; ++i)
        values[i] = first + i * THREADS < length ? float(from[i * THREADS]) : 0;
    for (int i = 0; i < EACH; ++i)
        if (first + i * THREADS < width) to[i * THREADS] = To(values[i]);
}
