// Step 1: the loops that you would write for a CPU, with the outer one left to the GPU.
// A thread owns one row, and goes over it three times.
// Traffic: three reads and one write, with each lane of a warp in a row of its own.
#include "../common/types.cuh"

// ANCHOR: kernel
template <typename T>
__global__ void softmax(const T* x, T* y, i64 rows, i64 columns) {
    const i64 row = i64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (row >= rows) return;  // the last block may have threads to spare
    x += row * columns;
    y += row * columns;

    float max = -INFINITY;
    for (i64 i = 0; i < columns; ++i) max = fmaxf(max, float(x[i]));

    float sum = 0;
    for (i64 i = 0; i < columns; ++i) sum += expf(float(x[i]) - max);

    for (i64 i = 0; i < columns; ++i) y[i] = T(expf(float(x[i]) - max) / sum);
}
// ANCHOR_END: kernel
