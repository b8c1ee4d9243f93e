// Step 2: agree by shuffles, within each warp and then across them, with one barrier between.
// Thread t owns columns t, t + THREADS, ..., as in step 1.
// Traffic: three reads and one write forward; backward, y and dy are read twice.
#include "../common/softmax.cuh"

// ANCHOR: forward
template <typename T, bool LOG, int THREADS>
__global__ void softmax(const T* x, T* y, i64 columns) {
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;

    float max = -INFINITY;
    for (i64 i = threadIdx.x; i < columns; i += THREADS) max = fmaxf(max, float(x[i]));
    max = block_reduce_once<THREADS>(Max{max}).value;

    float sum = 0;
    for (i64 i = threadIdx.x; i < columns; i += THREADS) sum += expf(float(x[i]) - max);
    sum = block_reduce_once<THREADS>(Sum{sum}).value;

    for (i64 i = threadIdx.x; i < columns; i += THREADS)
        y[i] = T(LOG ? (float(x[i]) - max) - logf(sum) : expf(float(x[i]) - max) / sum);
}
// ANCHOR_END: forward

template <typename T, bool LOG, int THREADS>
__global__ void softmax_backward(const T* y, const T* dy, T* dx, i64 columns) {
    const i64 first = blockIdx.x * columns + threadIdx.x, end = (blockIdx.x + 1) * columns;

    float total = 0;
    for (i64 i = first; i < end; i += THREADS) total += term<LOG>(float(y[i]), float(dy[i]));
    total = block_reduce_once<THREADS>(Sum{total}).value;

    for (i64 i = first; i < end; i += THREADS)
        dx[i] = T(gradient<LOG>(float(y[i]), float(dy[i]), total));
}
