// Step 11: the backward pass, as a second Pass for the same tiles, and kept on chip if it fits.
// A thread keeps to one channel, so its two sums serve both its group and the channel's parameters.
// They are combined in a fixed order, with no float atomics, so the bits repeat.
// Traffic: one read of x and dy and one write, and two floats for each channel of each tile.
#include "../day63/channels_first.cuh"
#include "../day63/forward.cuh"
#include "../day63/huge_groups.cuh"

// ANCHOR: backward
// With dz the gradient that arrives, which is dy: the sums of dz and of dz * normal.
struct Sums {
    float dz, dz_normal;
    __device__ static Sums empty() { return {0, 0}; }
};
__device__ Sums combine(Sums a, Sums b) {
    return {a.dz + b.dz, a.dz_normal + b.dz_normal};
}

template <typename T, typename W>
struct Backward {
    using Partial = Sums;
    const T* inputs[2];  // x and dy
    const W *weight, *bias;
    T* output;  // dx
    const float *mean, *rstd;

    struct Channel {
        float mean, rstd, weight;
        Sums average;  // over its group
    };
    __device__ Channel open(i64 channel, i64 group) const {
        return {mean[group], rstd[group], parameter(weight, channel, 1)};
    }

    template <int N>
    __device__ static void accumulate(Sums (&mine)[1], const Channel (&channels)[1],
                                      const Vec<N> (&vecs)[2]) {
        const auto& [x, dz] = vecs;
        const auto& [channel] = channels;
        for (int i = 0; i < N; ++i) {
            const float normal = (x.item[i] - channel.mean) * channel.rstd;
            mine[0] = combine(mine[0], {dz.item[i], dz.item[i] * normal});
        }
    }

    __device__ Sums weigh(Sums sums, i64 channel) const {
        const float factor = parameter(weight, channel, 1);
        return {factor * sums.dz, factor * sums.dz_normal};
    }
    __device__ void save(Sums, i64) const {}

    __device__ void close(Channel& channel, Sums whole, float size) const {
        channel.average = {__fdividef(whole.dz, size), __fdividef(whole.dz_normal, size)};
    }

    template <int N>
    __device__ static Vec<N> finish(const Channel (&channels)[1], const Vec<N> (&vecs)[2]) {
        const auto& [x, dz] = vecs;
        const auto& [channel] = channels;
        Vec<N> dx;
        for (int i = 0; i < N; ++i) {
            const float normal = (x.item[i] - channel.mean) * channel.rstd;
            const float shared = channel.average.dz + normal * channel.average.dz_normal;
            dx.item[i] = channel.rstd * (channel.weight * dz.item[i] - shared);
        }
        return dx;
    }
};
// ANCHOR_END: backward

// ANCHOR: on_chip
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
// ANCHOR_END: on_chip

// ANCHOR: parameters
// Adds up what every tile has posted. A block takes as many CHANNELS as fill a sector, and its
// threads share the rows. Either output may be null.
template <int THREADS, int CHANNELS>
__global__ void parameter_gradients(const Sums* of_tile, float* dweight, float* dbias, i64 rows,
                                    i64 channels) {
    constexpr int LANES = THREADS / CHANNELS;
    __shared__ Sums of_thread[CHANNELS][LANES], of_channel[CHANNELS];
    const int column = threadIdx.x % CHANNELS, lane = threadIdx.x / CHANNELS;
    const i64 channel = i64(blockIdx.x) * CHANNELS + column;
    const bool exists = channel < channels;
    wait_for_kernel_before();  // it is launched early, to save the gap between two launches
    const auto entry = [=](i64 row) { return of_tile[row * channels + channel]; };
    of_thread[column][lane] = combine_every<8, Sums, i64>(LANES, lane, exists ? rows : 0, entry);
    reduce_many<THREADS, CHANNELS>(of_channel, LANES, [](int c, int k) { return of_thread[c][k]; });
    if (exists && lane == 0 && dweight) dweight[channel] = of_channel[column].dz_normal;
    if (exists && lane == 0 && dbias) dbias[channel] = of_channel[column].dz;
}
// ANCHOR_END: parameters
