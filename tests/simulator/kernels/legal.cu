// Legal CUDA that looks suspect. In most, the threads from n on return at once.
#include "../../../kernels/common/thread_group.cuh"

__global__ void barriers(float* out, int n) {
    __shared__ float tile[64];
    const int t = threadIdx.x;
    tile[t] = t;
    if (t >= n) return;
    const int count = __syncthreads_count(1), all = __syncthreads_and(t < n);
    const float other = tile[63 - t];
    __syncthreads();
    tile[t] = other;
    __syncwarp();
    out[t] = tile[t ^ 1] + 100 * count + 10000 * all;
}

__global__ void votes(float* out, int n) {
    const int t = threadIdx.x;
    if (t >= n) return;
    const int unused = __shfl_down_sync(ALL_LANES, t, 4), first = __shfl_sync(ALL_LANES, t, 0);
    const int count = __popc(__ballot_sync(ALL_LANES, 1));
    out[t] = first + 100 * count + 10000 * __all_sync(ALL_LANES, t < n);
}

// Block 1 returns whole, and the rest reach the barrier from two lines.
__global__ void cluster_barriers(float* out, int n) {
    __shared__ float inbox;
    if (blockIdx.x == 1 || threadIdx.x == 0 || threadIdx.x >= n) return;
    wait_for_cluster_start();
    if (blockIdx.x == 2 && threadIdx.x == 1) {
        *in_block(&inbox, 0) = 7;
        cluster_sync();
    } else {
        cluster_sync();
    }
    if (blockIdx.x == 0) out[threadIdx.x] = inbox;
}

// These three read lanes that have left, unless n is 32.
template <typename T, typename Combine>
__device__ void reduce(float* out, int n, Combine combine) {
    if (threadIdx.x >= n) return;
    T mine = 1;
    for (int offset = WARP / 2; offset > 0; offset /= 2)
        mine = combine(mine, __shfl_down_sync(ALL_LANES, mine, offset));
    out[threadIdx.x] = mine;
}
template <typename T>
__global__ void largest(float* out, int n) {
    reduce<T>(out, n, [](T a, T b) { return max(a, b); });
}
template <typename T>
__global__ void smallest(float* out, int n) {
    reduce<T>(out, n, [](T a, T b) { return min(a, b); });
}
__global__ void largest_by_fmaxf(float* out, int n) {
    reduce<float>(out, n, [](float a, float b) { return fmaxf(a, b); });
}

__global__ void sizes(float* out, int) {
    const dim3 none, one{4}, two(4, 5), block = blockDim;
    const uint3 grid = gridDim;
    if (threadIdx.x > 0) return;
    const dim3 all[] = {none, one, two, block, grid};
    for (const dim3& it : all) *out++ = it.x * 100 + it.y * 10 + it.z;
}

template <int BLOCKS>
__global__ void repeated_merges(float* out, int) {
    __shared__ Sum results[2];
    float total = 0;
    for (float round = 1; round <= 2; ++round) {
        total += block_reduce<64>(Sum{round}).value;
        total += block_reduce<64>(Sum{round}).value;
    }
    for (float round = 1; round <= 2; ++round)
        total += ThreadGroup<64, BLOCKS>::reduce(Sum{round}).value;
    for (float round = 1; round <= 2; ++round) {
        reduce_many<64, 2>(results, 10, [=](int, int) { return Sum{round}; });
        total += results[1].value;
    }
    if (blockIdx.x == 0) out[threadIdx.x] = total;
}
