// Step 2: a thread for every element, and atomics to bring a row's threads together.
// The grid's x axis is the row, and its y axis is the stretch of the row that a block covers. The
// host sets each max to -inf and each sum to 0, and then makes three launches.
// Traffic: three reads and one write, side by side, and up to two atomics an element.
#include "../common/types.cuh"

// ANCHOR: atomic_max
// The GPU has no atomic maximum for floats, but it can swap a word's bits if they are still the
// ones that we saw. Volatile makes the first look a real load, however others change the word.
__device__ void atomic_max(float* max, float value) {
    u32* bits = reinterpret_cast<u32*>(max);
    u32 seen = *static_cast<volatile u32*>(bits);
    while (value > __uint_as_float(seen)) {
        const u32 found = atomicCAS(bits, seen, __float_as_uint(value));
        if (found == seen) return;
        seen = found;  // another thread came first: compare with its value
    }
}
// ANCHOR_END: atomic_max

// ANCHOR: kernels
template <typename T>
__global__ void find_max(const T* x, float* max, i64 columns) {
    const i64 row = blockIdx.x, column = blockIdx.y * blockDim.x + threadIdx.x;
    if (column >= columns) return;
    atomic_max(&max[row], float(x[row * columns + column]));
}

template <typename T>
__global__ void add_up(const T* x, const float* max, float* sum, i64 columns) {
    const i64 row = blockIdx.x, column = blockIdx.y * blockDim.x + threadIdx.x;
    if (column >= columns) return;
    atomicAdd(&sum[row], expf(float(x[row * columns + column]) - max[row]));
}

template <typename T>
__global__ void divide(const T* x, const float* max, const float* sum, T* y, i64 columns) {
    const i64 row = blockIdx.x, column = blockIdx.y * blockDim.x + threadIdx.x;
    if (column >= columns) return;
    y[row * columns + column] = T(expf(float(x[row * columns + column]) - max[row]) / sum[row]);
}
// ANCHOR_END: kernels
