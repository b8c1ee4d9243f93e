// Step 8: split a huge group over the whole GPU, and let launches be the barriers.
// A block owns a tile: a chunk of the pixels of a few channels. A thread keeps to one of those.
// The first launch reduces tiles, the second combines them into groups, the third reads them again.
// Traffic: two reads and one write, for any shape on any GPU.
#include "../day63/channels_first.cuh"
#include "../day63/forward.cuh"

// ANCHOR: column
// This thread's channel, which it shares with LANES - 1 others. The Layout holds the sizes.
template <typename Layout>
struct Column {
    static constexpr int TILE_CHANNELS = Layout::TILE_CHANNELS, LANES = Layout::LANES;
    static constexpr int THREADS = (TILE_CHANNELS * LANES + WARP - 1) / WARP * WARP;
    i64 sample, first_channel, channel;
    bool exists;  // the last channel tile may reach past the last channel

    __device__ Column(u32 channel_tile) {
        const int column = threadIdx.x / LANES;
        sample = channel_tile / Layout::CHANNEL_TILES;
        first_channel = channel_tile % Layout::CHANNEL_TILES * TILE_CHANNELS;
        exists = threadIdx.x < TILE_CHANNELS * LANES && first_channel + column < Layout::CHANNELS;
        channel = first_channel + (exists ? column : 0);
    }

    // A chunk of one channel is a run of memory, so its lanes share it as they would a row.
    template <Cache CACHE, typename Pass>
    __device__ auto load(const Pass& pass, Chunking chunking, i64 chunk) const {
        const i64 pixels = chunking.pixels, pixel = chunk * chunking.length;
        const i64 start = (sample * Layout::CHANNELS + channel) * pixels + pixel;
        const int length = exists && pixel < pixels ? min(i64(chunking.length), pixels - pixel) : 0;
        return load_fragment<Layout::IN_REGISTERS, Layout::STAGED, CACHE>(
            pass.inputs, start, Layout::partition(length, pass.output + start));
    }
};
// ANCHOR_END: column

// ANCHOR: kernels
// A channel tile's blocks take its chunks in turn, so that they leave few partial results.
// pass: the tensors, with x in `inputs` and y in `output`   of_tile: [samples, blocks, channels]
template <typename Pass, typename Layout, typename Me = Column<Layout>>
__global__ void __launch_bounds__(Me::THREADS, blocks_within(1024, Me::THREADS))
    summarise(Pass pass, Chunking chunking, Welford* of_tile) {
    const int block = blockIdx.x % chunking.blocks;
    const Me me(blockIdx.x / chunking.blocks);
    Welford mine{};
    for (i64 chunk = block; chunk * chunking.length < chunking.pixels; chunk += chunking.blocks) {
        const auto fragment = me.template load<Cache::WriteBack>(pass, chunking, chunk);
        fragment.for_each([&](int, const auto& x) { mine = combine(mine, welford_of(x[0])); });
    }

    __shared__ Welford of_thread[Me::THREADS], of_channel[Me::TILE_CHANNELS];
    of_thread[threadIdx.x] = mine;
    __syncthreads();  // every thread's entry is written
    const auto of_lane = [](int c, int lane) { return of_thread[c * Me::LANES + lane]; };
    reduce_many_once<Me::THREADS, Me::TILE_CHANNELS>(of_channel, Me::LANES, of_lane);

    of_tile += (me.sample * chunking.blocks + block) * Layout::CHANNELS + me.first_channel;
    for (int c = threadIdx.x; c < Me::TILE_CHANNELS && me.first_channel + c < Layout::CHANNELS;
         c += Me::THREADS)
        of_tile[c] = of_channel[c];
}

// A block for each group, which combines what every block above left for each of its channels.
template <typename Pass, typename Layout, int THREADS = 256>
__global__ void merge_tiles(Pass pass, Chunking chunking, const Welford* of_tile,
                            Welford* of_group) {
    constexpr i64 GROUP_CHANNELS = Layout::GROUP_CHANNELS;
    const i64 sample = blockIdx.x / Layout::GROUPS, group = blockIdx.x % Layout::GROUPS;
    const auto entry = [&](i64 k) {
        const i64 row = sample * chunking.blocks + k / GROUP_CHANNELS;
        const i64 channel = group * GROUP_CHANNELS + k % GROUP_CHANNELS;
        return of_tile[row * Layout::CHANNELS + channel];
    };
    const Welford whole = block_reduce_once<THREADS>(combine_every<4, Welford, i64>(
        THREADS, threadIdx.x, chunking.blocks * GROUP_CHANNELS, entry));
    if (threadIdx.x == 0) {
        of_group[blockIdx.x] = whole;
        pass.mean[blockIdx.x] = whole.mean;
        pass.rstd[blockIdx.x] = whole.rstd(pass.eps);
    }
}

// A block for each tile. They go backwards, because the last to be read are still in the L2 cache.
template <typename Pass, typename Layout, typename Me = Column<Layout>>
__global__ void __launch_bounds__(Me::THREADS, blocks_within(1024, Me::THREADS))
    finish(Pass pass, Chunking chunking, const Welford* of_group) {
    const u32 tile = gridDim.x - 1 - blockIdx.x, chunk = tile % chunking.blocks;
    const Me me(tile / chunking.blocks);
    const auto fragment = me.template load<Cache::EvictFirst>(pass, chunking, chunk);

    // One channel, so one weight and one bias for all that this thread writes.
    const float weight = parameter(pass.weight, me.channel, 1);
    const float bias = parameter(pass.bias, me.channel, 0);
    const i64 group = me.sample * Layout::GROUPS + u64(me.channel) / Layout::GROUP_CHANNELS;
    const float mean = of_group[group].mean, scale = weight * of_group[group].rstd(pass.eps);
    fragment.for_each([&](int i, const auto& x) {
        auto y = x[0];
        for (float& item : y.item) item = (item - mean) * scale + bias;
        store_vec<Cache::EvictFirst>(pass.output + fragment.start + i, y);
    });
}
// ANCHOR_END: kernels
