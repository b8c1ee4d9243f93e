// Step 1: the definition. c[i][j] is the dot product of row i of a and row j of b.
// A thread owns an element of c, and neighbouring threads own neighbouring columns.
// Traffic: two reads for every multiplication.
#include "../common/types.cuh"

// ANCHOR: kernel
// `a` is [m, k], `b` is [n, k], and `c` is [m, n].
template <typename T>
__global__ void product(const T* a, const T* b, T* c, i64 m, i64 n, i64 k) {
    const i64 element = blockIdx.x * i64(blockDim.x) + threadIdx.x;
    if (element >= m * n) return;
    const T *row_of_a = a + element / n * k, *row_of_b = b + element % n * k;

    float sum = 0;
    for (i64 i = 0; i < k; ++i) sum += float(row_of_a[i]) * float(row_of_b[i]);
    c[element] = T(sum);
}
// ANCHOR_END: kernel
