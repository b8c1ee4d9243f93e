// Step 10 as `best` runs it, for every Pass and Layout, with a shorter wait between the two passes.
// Threads own what they do there, but a wide group may span several channel tiles.
// Traffic: one read and one write.
#include "../day63/channels_first.cuh"
#include "../day63/channels_last.cuh"
#include "../day63/exchange.cuh"
#include "../day63/silu.cuh"

// Asks for half of a tile: more would not last in the L2 cache. With channels last, step 10's plain
// run may be mostly channels whose round is still far off, so it asks for the tile's own sectors.
template <typename Me>
__device__ void prefetch_half(const Me& me, u32 tile) {
    if constexpr (Me::WIDTH == 1) {
        me.template prefetch<2>(tile);
    } else {
        const u32 chunk = tile % me.chunking.blocks;
        const Me next(me.pass, me.chunking, tile / me.chunking.blocks);
        const auto partition = next.partition_of(chunk);
        if (threadIdx.x % 2 > 0) return;  // a sector is two vectors
        for (auto i = partition.first; i < partition.end / 2; i += partition.stride)
            for (const auto* input : me.pass.inputs) prefetch(input + next.start_of(chunk) + i);
    }
}

// The launch is cooperative, and has at least as many blocks as a group has tiles.
// of_tile: as in step 11   posts: [groups, tiles of a group], all 0 at first
// stagger: in nanoseconds, from block to block
template <typename Pass, typename Layout, int BLOCKS_TO_FIT, typename Me = Worker<Pass, Layout>,
          typename Partial = typename Pass::Partial>
__global__ void __launch_bounds__(Me::THREADS, BLOCKS_TO_FIT)
    resident(Pass pass, Chunking chunking, Partial* of_tile, Post<Partial>* posts, int tiles,
             int stagger) {
    constexpr bool IS_BACKWARD = sizeof pass.inputs > sizeof *pass.inputs;
    const u32 parts = Me::SPAN * chunking.blocks;
    // Blocks that keep in step would all want memory at once, and then all leave it idle.
    if (stagger) __nanosleep(stagger * blockIdx.x);

    for (u32 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const u32 chunk = tile % chunking.blocks;
        Me me(pass, chunking, tile / chunking.blocks);
        me.open();  // first, or its few loads would queue behind the tile's
        const auto fragment = me.template load<Cache::EvictFirst>(chunk);
        me.accumulate(fragment);
        const Exchange<Me, Layout> exchange{me, posts + me.first_group() * parts, parts};
        exchange.send(tile % parts);

        // What no other block is waiting for fills this one's wait.
        if (tile + gridDim.x < tiles) prefetch_half(me, tile + gridDim.x);
        if constexpr (IS_BACKWARD)
            if (of_tile) me.post(me.reduce_lanes(), of_tile, chunk);

        const Partial* of_group = exchange.receive();
        me.finish(fragment, of_group);
        if (tile % parts == 0) me.save(of_group);
    }
}
