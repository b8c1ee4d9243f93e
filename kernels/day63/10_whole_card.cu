// Step 10: hold a huge group in the registers and shared memory of the whole GPU.
// A block keeps its tile while it waits for the rest of the channel tile, so all the blocks must be
// running at once. The host asks for a cooperative launch, which promises that or fails.
// Traffic: one read and one write.
#include "../day63/board.cuh"
#include "../day63/channels_first.cuh"
#include "../day63/forward.cuh"

// ANCHOR: kernel
// The grid has at least as many blocks as a channel tile has chunks, so no block waits for itself.
template <typename Pass, typename Layout, typename Me = Worker<Pass, Layout>>
__global__ void __launch_bounds__(Me::THREADS, Me::BLOCKS_TO_FIT)
    whole_card(Pass pass, Chunking chunking, Board<typename Pass::Partial> board, int tiles) {
    // A grid-stride loop: there are only as many blocks as the GPU holds at once.
    for (u32 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const u32 channel_tile = tile / chunking.blocks, chunk = tile % chunking.blocks;
        Me me(pass, chunking, channel_tile);

        // The only read. The tile stays in registers and shared memory until it is written.
        const auto fragment = me.template load<Layout::READ_ONCE>(chunk);
        me.open();
        me.accumulate(fragment);
        board.announce(me, channel_tile, chunk);  // as in step 9: leave its parts, and count them

        // Memory would stand idle during the wait. More than half would not last in the cache.
        if (tile + gridDim.x < tiles) me.template prefetch<2>(tile + gridDim.x);

        // Unlike step 9, this waits for later blocks too. One that had not started would never
        // find room, so only a cooperative launch makes it safe.
        const int* count = &board.counters[channel_tile].count;
        while (__syncthreads_or(threadIdx.x == 0 && load_and_acquire(count) < chunking.blocks))
            continue;
        board.finish(me, fragment, chunk);  // combine the parts, and write y
    }
}
// ANCHOR_END: kernel
