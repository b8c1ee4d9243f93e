// Step 13: apply SiLU before storing, so that the normalised values never go to memory.
// Threads own what they did. The backward pass works z out again from x, and so saves nothing more.
// Traffic: unchanged, where a kernel of its own would add two passes forward and three backward.
#include "../day63/backward.cuh"
#include "../day63/channels_first.cuh"
#include "../day63/channels_last.cuh"
#include "../day63/huge_groups.cuh"

// ANCHOR: forward
// Far below 0 the divisor is infinite, and the answer rightly 0.
__device__ inline float sigmoid(float z) {
    return fast_reciprocal(1 + fast_exp(-z));
}

// The statistics are of x, so only the last line of the pass changes.
template <typename T, typename W>
struct SiluForward : Forward<T, W> {
    using Channel = typename Forward<T, W>::Channel;

    template <int WIDTH, int N>
    __device__ static Vec<N> finish(const Channel (&channels)[WIDTH], const Vec<N> (&vecs)[1]) {
        const auto& [x] = vecs;
        Vec<N> y;
        for (int i = 0; i < N; ++i) {
            const auto [mean, scale, shift] = channels[i % WIDTH];
            const float z = (x.item[i] - mean) * scale + shift;  // what step 12 stored
            y.item[i] = z * sigmoid(z);
        }
        return y;
    }
};
// ANCHOR_END: forward

// ANCHOR: backward
__device__ inline float silu_slope(float z) {
    const float s = sigmoid(z);
    return s + s * (z - z * s);
}

// dz is no longer dy. Both halves of the pass recompute z, and take dy back through the SiLU.
template <typename T, typename W>
struct SiluBackward : Backward<T, W> {
    using Channel = typename Backward<T, W>::Channel;

    template <int WIDTH, int N>
    __device__ static void accumulate(Sums (&mine)[WIDTH], const Channel (&channels)[WIDTH],
                                      const Vec<N> (&vecs)[2]) {
        const auto& [x, dy] = vecs;
        for (int i = 0; i < N; ++i) {
            const Channel& channel = channels[i % WIDTH];
            const float normal = (x.item[i] - channel.mean) * channel.rstd;
            const float dz = dy.item[i] * silu_slope(normal * channel.weight + channel.bias);
            mine[i % WIDTH] = combine(mine[i % WIDTH], {dz, dz * normal});
        }
    }
    // ANCHOR_END: backward

    template <int WIDTH, int N>
    __device__ static Vec<N> finish(const Channel (&channels)[WIDTH], const Vec<N> (&vecs)[2]) {
        const auto& [x, dy] = vecs;
        Vec<N> dx;
        for (int i = 0; i < N; ++i) {
            const Channel& channel = channels[i % WIDTH];
            const float normal = (x.item[i] - channel.mean) * channel.rstd;
            const float dz = dy.item[i] * silu_slope(normal * channel.weight + channel.bias);
            const float shared = channel.average.dz + normal * channel.average.dz_normal;
            dx.item[i] = channel.rstd * (channel.weight * dz - shared);
        }
        return dx;
    }
};

// Step 12's kernel, unchanged: `me.accumulate` and `me.finish` call the Pass on each vector.
// A cluster for each channel tile, a block for each of its BLOCKS chunks. `of_tile` may be null.
template <typename Pass, typename Layout, int BLOCKS, typename Me = Worker<Pass, Layout>>
__global__ void __launch_bounds__(Me::THREADS, Me::BLOCKS_TO_FIT)
    on_chip(Pass pass, Chunking chunking, typename Pass::Partial* of_tile) {
    constexpr int GROUPS = Me::TILE_GROUPS;
    const int rank = blockIdx.x % BLOCKS;
    Me me(pass, chunking, blockIdx.x / BLOCKS);
    const auto fragment = me.load(rank);
    me.open();
    if constexpr (BLOCKS > 1) wait_for_cluster_start();
    const u32 ahead = blockIdx.x + Layout::TILES_AHEAD;
    if (Layout::TILES_AHEAD > 0 && ahead < gridDim.x) me.template prefetch<1>(ahead);

    me.accumulate(fragment);
    const auto* of_channel = me.reduce_lanes();
    auto* of_group = me.reduce_channels(of_channel);
    if constexpr (BLOCKS > 1) {
        __shared__ typename Pass::Partial of_block[GROUPS][BLOCKS];
        for (int k = threadIdx.x; k < GROUPS * BLOCKS; k += Me::THREADS)
            *in_block(&of_block[k / BLOCKS][rank], k % BLOCKS) = of_group[k / BLOCKS];
        cluster_sync();  // every block's entries have arrived
        reduce_many_once<Me::THREADS, GROUPS>(of_group, BLOCKS,
                                              [](int g, int block) { return of_block[g][block]; });
    }

    me.finish(fragment, of_group);
    if (of_tile) me.post(of_channel, of_tile, rank);
    if (rank == 0) me.save(of_group);
}
