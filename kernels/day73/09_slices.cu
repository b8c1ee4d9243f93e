// Step 9: when c has too few tiles to fill the GPU, share out k as well. This is split-K.
// A block owns one split of one tile, as in step 6, and leaves its sums in f32. Then a thread owns
// an element of c, and adds up its splits in order.
// Traffic: as in step 6, and each split's sums are written and read once.
#include "../common/overlap.cuh"
#include "../day73/pipeline.cuh"

namespace warp_groups {

// ANCHOR: kernels
// `size.k` is that of one split. The last may reach past the edge, where the TMA reads zeros.
template <typename A, typename B, int WIDTH, int ROWS>
__global__ void __launch_bounds__(THREADS, 1)
    slices(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
           Output<float> parts, Sizes size) {
    extern __shared__ Box memory[];
    Pipeline<A, B, WIDTH, ROWS, Alone> pipeline(*reinterpret_cast<Ring<WIDTH, ROWS>*>(memory),
                                                size);
    const auto tile = TileOrder<HEIGHT, WIDTH>(size).corner(blockIdx.x);
    parts.first += blockIdx.y * size.m * parts.stride;
    if (threadIdx.x < CONSUMERS) parts.store(pipeline.consume(tile.top, tile.left), size);
    if (threadIdx.x == CONSUMERS) pipeline.produce(a, b, tile.top, tile.left, blockIdx.y * size.k);
}

template <typename Out, int N>
__global__ void add_slices(const float* parts, int count, Out* c, i64 stride, int m, int n) {
    const int index = (blockIdx.x * blockDim.x + threadIdx.x) * N;
    wait_for_kernel_before();  // it is launched early, to save the gap between two launches
    if (index >= m * n) return;
    Vec<N> sums{};
#pragma unroll 8
    for (int split = 0; split < count; ++split) {
        const Vec<N> part = load_vec<N>(parts + split * m * n + index);
        for (int i = 0; i < N; ++i) sums.item[i] += part.item[i];
    }
    store_vec(c + index / n * stride + index % n, sums);
}
// ANCHOR_END: kernels

}  // namespace warp_groups
