// Step 3: read a square of a and one of b into shared memory, where 32 threads use each element.
// A block owns a 32x32 tile of c, and a thread owns one element of it.
// Traffic: two reads for every 32 multiplications, but two from shared memory for each.
#include "../common/types.cuh"

constexpr int TILE = 32;

// ANCHOR: kernel
template <typename T>
__global__ void product(const T* a, const T* b, T* c, i64 m, i64 n, i64 k) {
    // A warp reads down a column of b's square. One more float a row spreads that over the banks.
    __shared__ float of_a[TILE][TILE], of_b[TILE][TILE + 1];
    const i64 across = (n + TILE - 1) / TILE;
    const i64 top = blockIdx.x / across * TILE, left = blockIdx.x % across * TILE;
    const int x = threadIdx.x, y = threadIdx.y;

    float sum = 0;
    for (i64 start = 0; start < k; start += TILE) {
        // Zeros stand for whatever lies past an edge.
        of_a[y][x] = top + y < m && start + x < k ? float(a[(top + y) * k + start + x]) : 0;
        of_b[y][x] = left + y < n && start + x < k ? float(b[(left + y) * k + start + x]) : 0;
        __syncthreads();  // both squares are written
        for (int i = 0; i < TILE; ++i) sum += of_a[y][i] * of_b[x][i];
        __syncthreads();  // and read, so they may be written again
    }
    if (top + y < m && left + x < n) c[(top + y) * n + left + x] = T(sum);
}
// ANCHOR_END: kernel
