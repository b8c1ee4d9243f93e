// Races, each beside its correct twin. A comment marks the lines that the report must quote.
#include "../../../kernels/common/cluster.cuh"
#include "../../../kernels/common/types.cuh"

template <bool BROKEN>
__global__ void missing_barrier(const float* in, float* out, int* flags, int n) {
    __shared__ float tile[64];
    tile[threadIdx.x] = in[threadIdx.x];  // missing_barrier
    if (!BROKEN) __syncthreads();
    out[threadIdx.x] = tile[(threadIdx.x + 32) % 64];  // missing_barrier
}

template <bool BROKEN>
__global__ void tile_reused(const float* in, float* out, int* flags, int n) {
    extern __shared__ float tile[];
    float sum = 0;
    for (int round = 0; round < 2; ++round) {
        tile[threadIdx.x] = in[threadIdx.x] + round;  // tile_reused
        __syncthreads();
        sum += tile[(threadIdx.x + 32) % 64];  // tile_reused
        if (!BROKEN) __syncthreads();
    }
    out[threadIdx.x] = sum;
}

template <bool BROKEN>
__global__ void lockstep(const float* in, float* out, int* flags, int n) {
    __shared__ volatile float sums[WARP];
    sums[threadIdx.x] = in[threadIdx.x];
    __syncwarp();
    for (int half = WARP / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];  // lockstep
        if (!BROKEN) __syncwarp();
    }
    if (threadIdx.x == 0) out[0] = sums[0];
}

template <bool BROKEN>
__global__ void half_warp(const float* in, float* out, int* flags, int n) {
    __shared__ float tile[WARP];
    tile[threadIdx.x] = in[threadIdx.x];  // half_warp
    __syncwarp(threadIdx.x < 16 ? 0x0000ffffu : 0xffff0000u);
    out[threadIdx.x] = tile[threadIdx.x ^ (BROKEN ? 16 : 8)];  // half_warp
}

struct Multicast {
    float low, high;
};

__device__ Multicast swapped(Multicast pair) {
    return {pair.high, pair.low};
}

template <bool BROKEN>
__global__ void struct_in_call(const float* in, float* out, int* flags, int n) {
    __shared__ Multicast pairs[64];
    pairs[threadIdx.x] = swapped({0, in[threadIdx.x]});  // struct_in_call
    if (!BROKEN) __syncthreads();
    out[threadIdx.x] = swapped(pairs[(threadIdx.x + 32) % 64]).high;  // struct_in_call
}

template <bool BROKEN>
__global__ void cluster_exchange(const float* in, float* out, int* flags, int n) {
    __shared__ float inbox;
    wait_for_cluster_start();
    if (threadIdx.x == 0) *in_block(&inbox, 1 - blockIdx.x) = in[blockIdx.x];  // cluster_exchange
    if (!BROKEN) cluster_sync();
    if (threadIdx.x == 0) out[blockIdx.x] = inbox;  // cluster_exchange
    cluster_sync();
}

template <bool BROKEN>
__global__ void cluster_start(const float* in, float* out, int* flags, int n) {
    __shared__ float inbox;
    if (!BROKEN) wait_for_cluster_start();
    if (threadIdx.x == 0) *in_block(&inbox, 1 - blockIdx.x) = in[blockIdx.x];  // cluster_start
    cluster_sync();
    if (threadIdx.x == 0) out[blockIdx.x] = inbox;
}

template <bool BROKEN>
__global__ void cluster_exit(const float* in, float* out, int* flags, int n) {
    __shared__ float outbox;
    if (threadIdx.x == 0) outbox = in[blockIdx.x];
    cluster_sync();
    if (threadIdx.x == 0) out[blockIdx.x] = *in_block(&outbox, 1 - blockIdx.x);  // cluster_exit
    if (!BROKEN) cluster_sync();
}

template <bool BROKEN>
__global__ void fence_as_barrier(const float* in, float* out, int* flags, int n) {
    if (threadIdx.x > 0) return;
    out[1 + blockIdx.x] = in[blockIdx.x];  // fence_as_barrier
    __threadfence();
    // The twin lets whichever block comes last add up.
    if (BROKEN ? blockIdx.x != 0 : atomicAdd(flags, 1) != gridDim.x - 1) return;
    float sum = 0;
    for (int block = 0; block < gridDim.x; ++block) sum += out[1 + block];  // fence_as_barrier
    out[0] = sum;
}

// Block 0 waits for block 1, which starts later.
template <bool BROKEN>
__global__ void flag_without_fence(const float* in, float* out, int* flags, int n) {
    if (blockIdx.x == 1) {
        out[32 + threadIdx.x] = in[32 + threadIdx.x];  // flag_without_fence
        if (!BROKEN) __threadfence();
        __syncthreads();
        if (threadIdx.x == 0) atomicExch(flags, 1);
    } else {
        while (threadIdx.x == 0 && *static_cast<volatile int*>(flags) == 0) continue;
        __threadfence();
        __syncthreads();
        out[threadIdx.x] = out[63 - threadIdx.x];  // flag_without_fence
    }
}

template <bool BROKEN>
__global__ void narrow_fence(const float* in, float* out, int* flags, int n) {
    if (threadIdx.x > 0) return;
    volatile int* flag = flags;
    if (blockIdx.x == 0) {
        out[1] = in[7];  // narrow_fence
        BROKEN ? __threadfence_block() : __threadfence();
        *flag = 1;
    } else {
        while (*flag == 0) continue;
        __threadfence();
        out[0] = out[1];  // narrow_fence
    }
}

template <bool BROKEN>
__global__ void counter_without_lock(const float* in, float* out, int* flags, int n) {
    if (threadIdx.x > 0) return;
    while (!BROKEN && atomicCAS(&flags[0], 0, 1) != 0) continue;
    __threadfence();
    const int count = ++flags[1];  // counter_without_lock
    if (count == gridDim.x) out[0] = count;
    __threadfence();
    if (!BROKEN) atomicExch(&flags[0], 0);
}

template <bool BROKEN>
__global__ void read_beside_atomic(const float* in, float* out, int* flags, int n) {
    atomicAdd(flags, 1);  // read_beside_atomic
    if (!BROKEN) __syncthreads();
    if (threadIdx.x == 0) out[0] = flags[0];  // read_beside_atomic
}
