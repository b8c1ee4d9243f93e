// Step 1: one block for each group of each sample.
// Thread t owns elements t, t + 256, t + 512, ... of its group. A tree in shared memory adds up
// the threads' sums and sums of squares; then the block goes over the group again to normalise it.
// Traffic: two reads and one write, an element at a time.
#include "../common/types.cuh"

constexpr int THREADS = 256;

// ANCHOR: signature
// x, y: [samples, groups, channels, pixels]   weight, bias: [groups, channels], or null
// mean, rstd: [samples, groups]
template <typename T, typename W>
__global__ void group_norm(const T* __restrict__ x, const W* __restrict__ weight,
                           const W* __restrict__ bias, T* __restrict__ y, float* mean, float* rstd,
                           int groups, i64 channels, i64 pixels, float eps) {
    const i64 size = channels * pixels;
    x += blockIdx.x * size;
    y += blockIdx.x * size;
    // ANCHOR_END: signature

    // ANCHOR: tree
    float sum = 0, squares = 0;
    for (i64 i = threadIdx.x; i < size; i += THREADS) {
        const float value = float(x[i]);
        sum += value;
        squares += value * value;
    }

    // The tree is over the threads, not the elements, so the size need not be a power of two: a
    // thread with no element brings zeros.
    __shared__ float all_sums[THREADS], all_squares[THREADS];
    all_sums[threadIdx.x] = sum;
    all_squares[threadIdx.x] = squares;
    __syncthreads();  // the leaves are written before anyone adds them
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            all_sums[threadIdx.x] += all_sums[threadIdx.x + half];
            all_squares[threadIdx.x] += all_squares[threadIdx.x + half];
        }
        __syncthreads();  // this level is finished before the next reads it
    }
    // ANCHOR_END: tree

    // ANCHOR: variance
    // E[x²] - E[x]². When the mean is large, these are two nearly equal numbers, and their
    // difference is mostly rounding error. It can even be negative.
    const float group_mean = all_sums[0] / size;
    const float variance = all_squares[0] / size - group_mean * group_mean;
    const float group_rstd = rsqrtf(variance + eps);
    // ANCHOR_END: variance
    if (threadIdx.x == 0) {
        mean[blockIdx.x] = group_mean;
        rstd[blockIdx.x] = group_rstd;
    }

    // ANCHOR: normalise
    const i64 first_channel = blockIdx.x % groups * channels;
    for (i64 i = threadIdx.x; i < size; i += THREADS) {
        const i64 channel = first_channel + i / pixels;
        float value = (float(x[i]) - group_mean) * group_rstd;
        if (weight) value *= float(weight[channel]);
        if (bias) value += float(bias[channel]);
        y[i] = T(value);
    }
    // ANCHOR_END: normalise
}
