// Step 9: finish each channel tile soon after it is reduced, while it is still in the L2 cache.
// There is one launch. Blocks draw tickets, and the block with ticket t reduces tile t and then
// finishes the same chunk of the channel tile before. Threads own what they did in step 8.
// Traffic: two reads and one write, but only one of the reads is from memory.
#include "../day63/channels_first.cuh"
#include "../day63/counter.cuh"
#include "../day63/forward.cuh"

// ANCHOR: kernel
// The grid has a block for each tile, and one channel tile's worth more. A Worker is step 8's
// Column, with a name for each thing that it did. Here a channel tile is whole groups.
// of_tile: null until step 11   of_part: [groups, chunks]
// counters: one for each channel tile, then one for the tickets, and all 0 at first
template <typename Pass, typename Layout, typename Me = Worker<Pass, Layout>>
__global__ void __launch_bounds__(Me::THREADS, Me::BLOCKS_TO_FIT)
    in_order(Pass pass, Chunking chunking, Welford* of_tile, Welford* of_part, Counter* counters,
             int tiles) {
    // Blocks may start in any order, but whoever holds an earlier ticket is certainly running.
    const int chunks = chunking.blocks;
    __shared__ u32 ticket;
    Counter& tickets = counters[tiles / chunks];
    if (threadIdx.x == 0) ticket = atomicAdd(&tickets.count, 1);
    __syncthreads();  // the ticket is written
    const u32 channel_tile = ticket / chunks, chunk = ticket % chunks;

    // The first read, from memory. Leave this chunk's part of each group's result, and count it.
    if (ticket < tiles) {
        Me me(pass, chunking, channel_tile);
        const auto fragment = me.load(chunk);
        me.open();  // fetches the weight and the bias
        me.accumulate(fragment);
        const Welford* of_channel = me.reduce_lanes();
        const Welford* of_group = me.reduce_channels(of_channel);
        for (int g = threadIdx.x; g < Me::TILE_GROUPS; g += Me::THREADS)
            of_part[(me.first_group() + g) * chunks + int(chunk)] = of_group[g];
        int* count = &counters[channel_tile].count;
        __syncthreads();                                  // the whole block has written its parts
        if (threadIdx.x == 0) add_and_release(count, 1);  // red.release.gpu
        if (of_tile) me.post(of_channel, of_tile, chunk);
    }

    // The second read, from L2, is of the channel tile before. That has only earlier tickets, so
    // waiting for its parts cannot be a deadlock.
    if (channel_tile > 0) {
        Me me(pass, chunking, channel_tile - 1);
        const auto fragment = me.template load<Cache::EvictFirst>(chunk);
        me.open();
        // One thread looks, by ld.acquire.gpu, and the barrier tells the others what it saw.
        const int* count = &counters[channel_tile - 1].count;
        while (__syncthreads_or(threadIdx.x == 0 && load_and_acquire(count) < chunks)) continue;

        // Every block combines the parts for itself, which is quicker than waiting for one to.
        __shared__ Welford of_group[Me::TILE_GROUPS];
        const auto part = [&](int g, int k) {
            return of_part[(me.first_group() + g) * chunks + k];
        };
        reduce_many_once<Me::THREADS, Me::TILE_GROUPS, 4>(of_group, chunks, part);
        me.finish(fragment, of_group);      // writes y
        if (chunk == 0) me.save(of_group);  // and mean and rstd
    }
}
// ANCHOR_END: kernel
