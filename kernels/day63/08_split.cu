// Step 8: split a huge group over the whole GPU, and let launches be the barriers.
// A block owns a tile, and a thread keeps to one channel of it. The first launch reduces each
// tile's channels, the second combines them into groups, and the third reads the tiles again.
// Traffic: two reads and one write, for any shape on any GPU.
#include "../day63/tile.cuh"
#include "../day63/welford.cuh"

// ANCHOR: layout
// A column is one channel. Its pixels are a run, which its lanes share as they shared a row on
// day 62.
template <typename Tiling, bool PEELS>
struct ChannelsFirst : Tiling {
    using Tiling::CHANNELS, Tiling::LANES, Tiling::N;
    static constexpr int WIDTH = 1;              // channels in a column
    static constexpr int THREADS_TO_FIT = 1024;  // on an SM, with 64 registers each
    // For later steps: how a tile kept on chip goes through L2, and how many to look ahead.
    static constexpr Cache READ_ONCE = Cache::EvictFirst;
    static constexpr int TILES_AHEAD = 0;

    __device__ static int column() { return threadIdx.x / LANES; }
    __device__ static int lane() { return threadIdx.x % LANES; }
    __device__ static int thread(int column, int lane) { return column * LANES + lane; }

    __device__ static i64 place(i64 sample, i64 channel, i64 pixel, i64 pixels) {
        return (sample * CHANNELS + channel) * pixels + pixel;
    }

    template <typename T>
    __device__ static auto partition(int length, const T* start) {
        if constexpr (PEELS) {
            return peeled_partition<N, LANES>(lane(), length, start);
        } else {
            return even_partition<N, LANES>(lane(), length);
        }
    }
};
// ANCHOR_END: layout

// What follows the normalisation, and its derivative. For now, nothing does.
struct Identity {
    __device__ static float value(float z) { return z; }
    __device__ static float slope(float) { return 1; }
};

// A weight or a bias, either of which may be null.
template <typename W>
__device__ float parameter(const W* values, i64 channel, float if_absent) {
    return values ? float(values[channel]) : if_absent;
}

// ANCHOR: forward
template <typename T, typename W, typename Activation>
struct Forward {
    using Partial = Welford;
    const T* inputs[1];  // x
    const W *weight, *bias;
    T* output;  // y
    float *mean, *rstd;
    float eps;

    struct Channel {
        float mean, scale, shift;
    };
    __device__ Channel open(i64 channel, i64) const {
        return {0, parameter(weight, channel, 1), parameter(bias, channel, 0)};
    }

    // Item i of a vector is in the thread's channel i % WIDTH.
    template <int WIDTH, int N>
    __device__ static void accumulate(Welford (&mine)[WIDTH], const Channel (&)[WIDTH],
                                      const Vec<N> (&vecs)[1]) {
        const auto& [x] = vecs;
        if constexpr (WIDTH == 1) {
            mine[0] = combine(mine[0], welford_of(x));
        } else {
            add_one_to_each(mine, x);
        }
    }

    // What a channel adds to its group's result, and what is kept of that.
    __device__ Welford weigh(Welford of_channel, i64) const { return of_channel; }
    __device__ void save(Welford whole, i64 group) const {
        mean[group] = whole.mean;
        rstd[group] = whole.rstd(eps);
    }

    __device__ void close(Channel& channel, Welford whole, float) const {
        channel.mean = whole.mean;
        channel.scale *= whole.rstd(eps);
    }

    template <int WIDTH, int N>
    __device__ static Vec<N> finish(const Channel (&channels)[WIDTH], const Vec<N> (&vecs)[1]) {
        const auto& [x] = vecs;
        Vec<N> y;
        for (int i = 0; i < N; ++i) {
            const auto [mean, scale, shift] = channels[i % WIDTH];
            y.item[i] = Activation::value((x.item[i] - mean) * scale + shift);
        }
        return y;
    }
};
// ANCHOR_END: forward

// ANCHOR: kernels
// A channel tile's blocks take its chunks in turn, so that they leave few partial results.
template <typename Pass, typename Layout, typename Me = Worker<Pass, Layout>>
__global__ void __launch_bounds__(Me::THREADS, Me::BLOCKS_TO_FIT)
    summarise(Pass pass, Chunking chunking, typename Pass::Partial* of_tile) {
    const int first = blockIdx.x % chunking.blocks;
    Me me(pass, chunking, blockIdx.x / chunking.blocks);
    me.open();
    for (i64 chunk = first; chunk * chunking.length < chunking.pixels; chunk += chunking.blocks)
        me.accumulate(me.load(chunk));
    me.post(me.reduce_lanes(), of_tile, first);
}

// A block for each group.
template <typename Pass, typename Layout, int THREADS = 256>
__global__ void merge_tiles(Pass pass, Chunking chunking, const typename Pass::Partial* of_tile,
                            typename Pass::Partial* of_group) {
    constexpr i64 GROUP_CHANNELS = Layout::GROUP_CHANNELS;
    const i64 sample = blockIdx.x / Layout::GROUPS, group = blockIdx.x % Layout::GROUPS;
    const auto entry = [&](i64 k) {
        const i64 row = sample * chunking.blocks + k / GROUP_CHANNELS;
        const i64 channel = group * GROUP_CHANNELS + k % GROUP_CHANNELS;
        return pass.weigh(of_tile[row * Layout::CHANNELS + channel], channel);
    };
    const auto mine = block_reduce_once<THREADS>(combine_every<4, typename Pass::Partial, i64>(
        THREADS, threadIdx.x, chunking.blocks * GROUP_CHANNELS, entry));
    if (threadIdx.x == 0) pass.save(of_group[blockIdx.x] = mine, blockIdx.x);
}

// A block for each tile. They go backwards, because the last to be read are still in the L2 cache.
template <typename Pass, typename Layout, typename Me = Worker<Pass, Layout>>
__global__ void __launch_bounds__(Me::THREADS, Me::BLOCKS_TO_FIT)
    finish(Pass pass, Chunking chunking, const typename Pass::Partial* of_group) {
    const u32 tile = gridDim.x - 1 - blockIdx.x;
    Me me(pass, chunking, tile / chunking.blocks);
    const auto fragment = me.template load<Cache::EvictFirst>(tile % chunking.blocks);
    me.open();
    me.finish(fragment, of_group + me.first_group());
}
// ANCHOR_END: kernels
