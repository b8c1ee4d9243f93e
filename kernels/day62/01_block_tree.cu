// Step 1: a block for each row, whose threads agree through a tree in shared memory.
// Thread t owns columns t, t + THREADS, ... No other block needs to know, so there are no atomics.
// Traffic: three reads and one write forward; backward, y and dy are read twice.
#include "../common/softmax.cuh"

// ANCHOR: tree
// Gives the answer to every thread. THREADS is a power of two.
template <int THREADS, typename Combine>
__device__ float tree_reduce(float mine, Combine combine) {
    __shared__ float values[THREADS];
    const int t = threadIdx.x;
    values[t] = mine;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();  // the level below is written
        if (t < half) values[t] = combine(values[t], values[t + half]);
    }
    __syncthreads();  // the root is written
    return values[0];
}
// ANCHOR_END: tree

// ANCHOR: forward
template <typename T, bool LOG, int THREADS>
__global__ void softmax(const T* x, T* y, i64 columns) {
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;

    float max = -INFINITY;
    for (i64 i = threadIdx.x; i < columns; i += THREADS) max = fmaxf(max, float(x[i]));
    max = tree_reduce<THREADS>(max, [](float a, float b) { return fmaxf(a, b); });

    float sum = 0;
    for (i64 i = threadIdx.x; i < columns; i += THREADS) sum += expf(float(x[i]) - max);
    sum = tree_reduce<THREADS>(sum, [](float a, float b) { return a + b; });

    for (i64 i = threadIdx.x; i < columns; i += THREADS)
        y[i] = T(LOG ? (float(x[i]) - max) - logf(sum) : expf(float(x[i]) - max) / sum);
}
// ANCHOR_END: forward

// ANCHOR: backward
template <typename T, bool LOG, int THREADS>
__global__ void softmax_backward(const T* y, const T* dy, T* dx, i64 columns) {
    const i64 first = blockIdx.x * columns + threadIdx.x, end = (blockIdx.x + 1) * columns;

    float total = 0;
    for (i64 i = first; i < end; i += THREADS) total += term<LOG>(float(y[i]), float(dy[i]));
    total = tree_reduce<THREADS>(total, [](float a, float b) { return a + b; });

    for (i64 i = first; i < end; i += THREADS)
        dx[i] = T(gradient<LOG>(float(y[i]), float(dy[i]), total));
}
// ANCHOR_END: backward
