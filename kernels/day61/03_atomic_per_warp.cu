// Step 3: let a warp agree on one value first, so that only its first lane makes an atomic.
// A thread owns one element, as in step 2. A block is a whole number of warps.
// Traffic: three reads and one write, and a thirty-second of the atomics.
#include "../day61/atomic.cuh"

// ANCHOR: warp
// Lane 0 gets the answer. Every lane of the warp must make the call.
__device__ float warp_max(float mine) {
    for (int offset = WARP / 2; offset > 0; offset /= 2)
        mine = fmaxf(mine, __shfl_down_sync(ALL_LANES, mine, offset));
    return mine;
}
// ANCHOR_END: warp

__device__ float warp_sum(float mine) {
    for (int offset = WARP / 2; offset > 0; offset /= 2)
        mine += __shfl_down_sync(ALL_LANES, mine, offset);
    return mine;
}

// ANCHOR: find_max
template <typename T>
__global__ void find_max(const T* x, float* max, i64 columns) {
    const i64 row = blockIdx.x, column = blockIdx.y * blockDim.x + threadIdx.x;
    // A lane past the end may not return, for the others would read garbage from it. It brings a
    // value that changes nothing.
    const float mine = column < columns ? float(x[row * columns + column]) : -INFINITY;
    const float of_warp = warp_max(mine);
    if (threadIdx.x % WARP == 0) atomic_max(&max[row], of_warp);
}
// ANCHOR_END: find_max

template <typename T>
__global__ void add_up(const T* x, const float* max, float* sum, i64 columns) {
    const i64 row = blockIdx.x, column = blockIdx.y * blockDim.x + threadIdx.x;
    const float mine = column < columns ? expf(float(x[row * columns + column]) - max[row]) : 0;
    const float of_warp = warp_sum(mine);
    if (threadIdx.x % WARP == 0) atomicAdd(&sum[row], of_warp);
}

template <typename T>
__global__ void divide(const T* x, const float* max, const float* sum, T* y, i64 columns) {
    const i64 row = blockIdx.x, column = blockIdx.y * blockDim.x + threadIdx.x;
    if (column >= columns) return;
    y[row * columns + column] = T(expf(float(x[row * columns + column]) - max[row]) / sum[row]);
}
