// Step 2: put neighbouring lanes on neighbouring addresses, which lie along k in both a and b.
// A warp owns an element of c, and adds up its lanes' sums at the end.
// Traffic: two reads for every multiplication, as before, in far fewer sectors.
#include "../common/reduce.cuh"

// ANCHOR: kernel
template <typename T>
__global__ void product(const T* a, const T* b, T* c, i64 m, i64 n, i64 k) {
    const i64 element = (blockIdx.x * i64(blockDim.x) + threadIdx.x) / WARP;
    if (element >= m * n) return;
    const T *row_of_a = a + element / n * k, *row_of_b = b + element % n * k;
    const int lane = threadIdx.x % WARP;

    float sum = 0;
    for (i64 i = lane; i < k; i += WARP) sum += float(row_of_a[i]) * float(row_of_b[i]);
    sum = warp_reduce(Sum{sum}).value;
    if (lane == 0) c[element] = T(sum);
}
// ANCHOR_END: kernel
