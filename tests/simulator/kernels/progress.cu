// Kernels that cannot finish, each beside its correct twin. A comment marks the lines that the
// report must quote.
#include "../../../kernels/common/cluster.cuh"
#include "../../../kernels/common/types.cuh"

template <bool BROKEN>
__global__ void two_barriers(const float* in, float* out, int* flags, int n) {
    if (BROKEN && threadIdx.x < 16) {
        __syncthreads();  // two_barriers
        out[threadIdx.x] = 2;
    } else {
        out[threadIdx.x] = 1;
        __syncthreads();  // two_barriers
    }
}

template <bool BROKEN>
__global__ void absent_lanes(const float* in, float* out, int* flags, int n) {
    const u32 mask = BROKEN ? ALL_LANES : 0xffffu;
    if (threadIdx.x < 16)
        out[threadIdx.x] = __shfl_xor_sync(mask, in[threadIdx.x], 8);  // absent_lanes
    __syncthreads();
}

template <bool BROKEN>
__global__ void mask_omits_caller(const float* in, float* out, int* flags, int n) {
    if (threadIdx.x < (BROKEN ? 17 : 16)) __syncwarp(0xffffu + flags[0]);  // mask_omits_caller
    out[threadIdx.x] = 1;
}

template <bool BROKEN>
__global__ void absent_block(const float* in, float* out, int* flags, int n) {
    if (BROKEN && blockIdx.x == 1 && threadIdx.x == 0) __syncthreads();
    cluster_sync();  // absent_block
    if (threadIdx.x == 0) out[blockIdx.x] = 1;
}

template <bool BROKEN>
__global__ void endless_loop(const float* in, float* out, int* flags, int n) {
    int levels = 0;
    for (int half = 32; half >= !BROKEN; half /= 2) levels ^= half;  // endless_loop
    out[threadIdx.x] = levels;
}

template <bool BROKEN>
__global__ void flag_never_raised(const float* in, float* out, int* flags, int n) {
    if (threadIdx.x > 0) return;
    if (blockIdx.x == 1) atomicExch(flags + BROKEN, 1);
    while (*static_cast<volatile int*>(flags) == 0) continue;  // flag_never_raised
    out[blockIdx.x] = 1;
}

template <bool BROKEN>
__global__ void divide_by_zero(const float* in, float* out, int* flags, int n) {
    out[threadIdx.x] = n / (flags[0] + !BROKEN);  // divide_by_zero
}

template <bool BROKEN>
__global__ void huge_local_array(const float* in, float* out, int* flags, int n) {
    float items[BROKEN ? 1 << 20 : 64];
    items[flags[0]] = 1;
    out[threadIdx.x] = items[0];
}

template <bool BROKEN>
__global__ void failed_assert(const float* in, float* out, int* flags, int n) {
    assert(threadIdx.x + BROKEN < 32);  // failed_assert
    out[threadIdx.x] = 1;
}
