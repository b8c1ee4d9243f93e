// Copies a loss's rows to another type, for a call whose tensors do not share one.
#pragma once
#include "batch.cuh"

// A block takes THREADS * EACH columns of some rows. An ignored row is neither read nor written.
template <typename From, typename To, int THREADS, int EACH>
__global__ void convert_rows(Rows<const From> from, Rows<To> to, Labels labels, i64 rows,
                             i64 columns) {
    const i64 first = blockIdx.x * i64(THREADS * EACH) + threadIdx.x;
    for (i64 row = blockIdx.y; row < rows; row += gridDim.y) {
        if (labels.exist() && labels[row] == labels.ignore_index) continue;
        float values[EACH];  // all are asked for before any is stored, so the thread waits once
        for (int i = 0; i < EACH; ++i)
            values[i] = first + i * THREADS < columns ? float(from[row][first + i * THREADS]) : 0;
        for (int i = 0; i < EACH; ++i)
            if (first + i * THREADS < columns) to[row][first + i * THREADS] = To(values[i]);
    }
}
