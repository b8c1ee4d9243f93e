// Bad accesses, each beside its correct twin. A comment marks the line that the report must quote.
#include "../../../kernels/common/vec.cuh"

template <bool BROKEN>
__global__ void unwritten_shared(const float* in, float* out, int* flags, int n) {
    __shared__ int total;
    if (!BROKEN && threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, 1);  // unwritten_shared
    __syncthreads();
    if (threadIdx.x == 0) out[0] = total;
}

template <bool BROKEN>
__global__ void unwritten_global(const float* in, float* out, int* flags, int n) {
    if (!BROKEN) out[threadIdx.x] = 1;
    out[threadIdx.x] += in[threadIdx.x];  // unwritten_global
}

template <bool BROKEN>
__global__ void copy_not_awaited(const float* in, float* out, int* flags, int n) {
    __shared__ __align__(16) float tile[64];
    copy_vec_async(tile + 4 * threadIdx.x, in + 4 * threadIdx.x);
    if (!BROKEN) wait_for_copies();
    out[threadIdx.x] = tile[4 * threadIdx.x + 1];  // copy_not_awaited
    wait_for_copies();
}

template <bool BROKEN>
__global__ void past_the_end(const float* in, float* out, int* flags, int n) {
    for (int i = threadIdx.x; BROKEN ? i <= n : i < n; i += blockDim.x) out[i] = 1;  // past_the_end
}

template <bool BROKEN>
__global__ void before_the_start(const float* in, float* out, int* flags, int n) {
    const int i = threadIdx.x;
    out[i] = BROKEN || i > 0 ? in[i - 1] : -1;  // before_the_start
}

template <bool BROKEN>
__global__ void shared_overrun(const float* in, float* out, int* flags, int n) {
    __shared__ float first[32], second[32];
    second[threadIdx.x] = 2;
    first[threadIdx.x + BROKEN] = 1;  // shared_overrun
    __syncthreads();
    out[threadIdx.x] = first[31] + second[0];
}

template <bool BROKEN>
__global__ void dynamic_overrun(const float* in, float* out, int* flags, int n) {
    extern __shared__ float tile[];
    tile[threadIdx.x * (BROKEN ? 64 : 1)] = 1;  // dynamic_overrun
    __syncthreads();
    out[threadIdx.x] = tile[0];
}

template <bool BROKEN>
__global__ void local_overrun(const float* in, float* out, int* flags, int n) {
    float items[4] = {1, 2, 3, 4};
    out[threadIdx.x] = items[flags[0] + 3 + BROKEN];  // local_overrun
}

template <bool BROKEN>
__global__ void null_pointer(const float* in, float* out, int* flags, int n) {
    const float* bias = reinterpret_cast<const float*>(flags[0] * u64(in));
    out[threadIdx.x] = BROKEN || bias ? bias[threadIdx.x] : 5;  // null_pointer
}

template <bool BROKEN>
__global__ void write_to_input(const float* in, float* out, int* flags, int n) {
    float* to = BROKEN ? const_cast<float*>(in) : out;
    to[threadIdx.x] = 1;  // write_to_input
}

template <bool BROKEN>
__global__ void misaligned_vector(const float* in, float* out, int* flags, int n) {
    const float4 v = *reinterpret_cast<const float4*>(in + (BROKEN ? 1 : 4));  // misaligned_vector
    out[threadIdx.x] = v.x + v.y + v.z + v.w;
}

template <bool BROKEN>
__global__ void misaligned_pack(const float* in, float* out, int* flags, int n) {
    store_vec(out + 2 * threadIdx.x + BROKEN, Vec<2>{3, 4});  // misaligned_pack
}
