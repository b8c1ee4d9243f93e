// Group norm in tiles: a band of channels by a chunk of pixels, of one sample, to a block. Day 63
// explains this in step 8.
//
// A thread keeps to one column of its tile, which is one channel or one pack of them, and so loads
// their parameters once. Where the elements lie is up to a Layout, and what is done with them is up
// to a Pass.
#pragma once
#include "held.cuh"
#include "merge.cuh"

// ANCHOR: tiling
// What is fixed when compiling. Each column of a tile has LANES threads, which load packs of N.
template <i64 GROUPS_, i64 GROUP_CHANNELS_, int BAND_, int LANES_, int N_, int IN_REGISTERS_,
          bool STASH_>
struct Tiling {
    static constexpr i64 GROUPS = GROUPS_, GROUP_CHANNELS = GROUP_CHANNELS_;
    static constexpr i64 CHANNELS = GROUPS * GROUP_CHANNELS, BANDS = (CHANNELS + BAND_ - 1) / BAND_;
    static constexpr int BAND = BAND_, LANES = LANES_, N = N_, IN_REGISTERS = IN_REGISTERS_;
    static constexpr bool STASH = STASH_;
};

// What is not: a band's pixels are cut into chunks of `length`, and it has `blocks` blocks. That is
// one for each chunk, except in step 8's first two launches.
struct Cut {
    i64 pixels;
    int length, blocks;
};
// ANCHOR_END: tiling

// For __launch_bounds__. Some cards hold no more than 16 blocks on a multiprocessor.
__device__ constexpr int blocks_within(int all_threads, int threads) {
    return all_threads < threads ? 1 : all_threads < 16 * threads ? all_threads / threads : 16;
}

// One thread's part in the work on one band. Bands are numbered sample after sample.
template <typename Pass, typename Layout>
struct Worker {
    using Summary = typename Pass::Summary;
    static constexpr int WIDTH = Layout::WIDTH, BAND = Layout::BAND, LANES = Layout::LANES;
    static constexpr int BUSY = BAND / WIDTH * LANES, THREADS = (BUSY + WARP - 1) / WARP * WARP;
    static constexpr int BLOCKS_TO_FIT = blocks_within(Layout::THREADS_TO_FIT, THREADS);
    static constexpr i64 GROUP_CHANNELS = Layout::GROUP_CHANNELS;
    static constexpr int BAND_GROUPS = (BAND + GROUP_CHANNELS - 1) / GROUP_CHANNELS;

    const Pass& pass;
    const Cut cut;
    const i64 sample, band_start;
    const bool is_busy;
    const i64 channel;  // the first of its WIDTH
    typename Pass::Channel channels[WIDTH];
    Summary mine[WIDTH];

    __device__ Worker(const Pass& pass, Cut cut, u32 band)
        : pass(pass), cut(cut), sample(band / Layout::BANDS),
          band_start(band % Layout::BANDS * BAND),
          is_busy(threadIdx.x < BUSY && band_start + Layout::column() * WIDTH < Layout::CHANNELS),
          channel(band_start + (is_busy ? Layout::column() * WIDTH : 0)) {}

    // The number, over all samples, of the group that holds this channel.
    __device__ i64 group_of(i64 channel) const {
        return sample * Layout::GROUPS + u64(channel) / GROUP_CHANNELS;
    }

    __device__ i64 first_group() const { return group_of(band_start); }

    // ANCHOR: work
    // Starts loading this thread's share of a chunk.
    template <Cache CACHE = Cache::WriteBack>
    __device__ auto load(i64 chunk) const {
        const i64 pixel = chunk * cut.length;
        const i64 start = Layout::place(sample, channel, pixel, cut.pixels);
        const int length =
            is_busy && pixel < cut.pixels ? min(i64(cut.length), cut.pixels - pixel) : 0;
        const auto share = Layout::share(length, pass.output + start);
        return hold<Layout::IN_REGISTERS, Layout::STASH, CACHE>(pass.inputs, start, share);
    }

    // Fetches its channels' parameters, and begins their summaries.
    __device__ void open() {
        for (int c = 0; c < WIDTH; ++c) {
            channels[c] = pass.open(channel + c, group_of(channel + c));
            mine[c] = Summary::empty();
        }
    }

    template <typename Held>
    __device__ void absorb(const Held& held) {
        held.for_each([&](auto, const auto& packs) { Pass::absorb(mine, channels, packs); });
    }

    // `of_group` begins with the summary of the band's first group.
    template <typename Held>
    __device__ void finish(const Held& held, const Summary* of_group) {
        const float size = GROUP_CHANNELS * cut.pixels;
        for (int c = 0; c < WIDTH; ++c)
            pass.close(channels[c], of_group[group_of(channel + c) - first_group()], size);
        held.for_each([&](auto i, const auto& packs) {
            store_pack<Held::CACHE>(pass.output + held.start + i, Pass::finish(channels, packs));
        });
    }
    // ANCHOR_END: work

    // ANCHOR: prefetch
    // Asks for a PARTS-th of a tile's worth of the inputs. It is a plain run, from as far into the
    // tensor as `tile` is among all tiles, so what one block asks for is mostly its neighbours'.
    template <int PARTS>
    __device__ void prefetch(u32 tile) const {
        const i64 pixel = i64(tile % cut.blocks) * cut.length;
        const i64 start = (tile / cut.blocks * cut.pixels + pixel) * BAND;
        const int length = min(i64(cut.length), cut.pixels - pixel) * BAND;
        for (const auto* input : pass.inputs) prefetch_run(input + start, length / PARTS);
    }
    // ANCHOR_END: prefetch

    // The summary of each of the band's channels, in shared memory. The whole block calls it.
    // The host allows for these arrays in `Tiling::blocks_that_fit`.
    __device__ const Summary* merge_lanes() const {
        __shared__ Summary of_thread[WIDTH][THREADS], of_channel[BAND];
        for (int c = 0; c < WIDTH; ++c) of_thread[c][threadIdx.x] = mine[c];
        __syncthreads();  // every thread's entries are written
        constexpr int AT_ONCE = WIDTH == 1 ? 1 : 4;
        merge_many_once<THREADS, BAND, AT_ONCE>(of_channel, LANES, [](int c, int lane) {
            return of_thread[c % WIDTH][Layout::thread(c / WIDTH, lane)];
        });
        return of_channel;
    }

    // From those, the summary of each of its groups. The band must be whole groups.
    __device__ Summary* merge_channels(const Summary* of_channel) const {
        __shared__ Summary of_group[BAND_GROUPS];
        merge_many_once<THREADS, BAND_GROUPS>(of_group, int(GROUP_CHANNELS), [&](int group, int k) {
            const int c = group * GROUP_CHANNELS + k;
            return pass.weigh(of_channel[c], band_start + c);
        });
        return of_group;
    }

    __device__ void save(const Summary* of_group) const {
        for (int g = threadIdx.x; g < BAND_GROUPS; g += THREADS)
            pass.save(of_group[g], first_group() + g);
    }

    // `of_tile` is [samples, blocks, channels].
    __device__ void post(const Summary* of_channel, Summary* of_tile, int chunk) const {
        of_tile += (sample * cut.blocks + chunk) * Layout::CHANNELS + band_start;
        for (int c = threadIdx.x; c < BAND && band_start + c < Layout::CHANNELS; c += THREADS)
            of_tile[c] = of_channel[c];
    }
};
