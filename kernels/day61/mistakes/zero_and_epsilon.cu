// Step 1 with two classic mistakes. It is right on most inputs, which is how they survive.
#include "../../common/types.cuh"

template <typename T>
__global__ void softmax(const T* x, T* y, i64 rows, i64 columns) {
    const i64 row = i64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    x += row * columns;
    y += row * columns;

    // ANCHOR: mistakes
    float max = 0;  // wrong: a row need not reach 0
    for (i64 i = 0; i < columns; ++i) max = fmaxf(max, float(x[i]));

    float sum = 1e-8f;  // wrong: an epsilon, "in case the sum is 0"
    for (i64 i = 0; i < columns; ++i) sum += expf(float(x[i]) - max);
    // ANCHOR_END: mistakes

    for (i64 i = 0; i < columns; ++i) y[i] = T(expf(float(x[i]) - max) / sum);
}
