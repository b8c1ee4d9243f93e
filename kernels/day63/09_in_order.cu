// Step 9: finish each band soon after it is summarised, while it is still in the L2 cache.
// There is one launch. Blocks draw tickets, and the block with ticket t summarises tile t and then
// finishes the same chunk of the band before. Threads own what they did in step 8.
// Traffic: two reads and one write, but only one of the reads is from memory.
#include "../common/counter.cuh"
#include "../day63/08_split.cu"

// ANCHOR: board
// Where the tiles of a band leave their summaries for each other. A band is whole groups.
template <typename Summary>
struct Board {
    Summary* of_tile;   // as in step 8, or null if nobody needs it
    Summary* of_part;   // [groups, chunks]
    Counter* counters;  // zeros at first: one for each band, and a last one for the tickets

    template <typename Me>
    __device__ void announce(const Me& me, u32 band, int chunk) const {
        const Summary* of_channel = me.merge_lanes();
        const Summary* of_group = me.merge_channels(of_channel);
        for (int g = threadIdx.x; g < Me::BAND_GROUPS; g += Me::THREADS)
            of_part[(me.first_group() + g) * me.cut.blocks + chunk] = of_group[g];
        counters[band].count_in();
        if (of_tile) me.post(of_channel, of_tile, chunk);
    }

    // Every block merges the parts for itself, which is quicker than waiting for one to do it.
    template <typename Me, typename Held>
    __device__ void finish(Me& me, const Held& held, u32 band, int chunk) const {
        counters[band].wait_for(me.cut.blocks);
        __shared__ Summary of_group[Me::BAND_GROUPS];
        merge_many_once<Me::THREADS, Me::BAND_GROUPS, 4>(
            of_group, me.cut.blocks, [&](int g, int part) {
                return of_part[(me.first_group() + g) * me.cut.blocks + part];
            });
        me.finish(held, of_group);
        if (chunk == 0) me.save(of_group);
    }
};
// ANCHOR_END: board

// ANCHOR: kernel
// The grid has a block for each tile, and one band's worth more.
template <typename Pass, typename Layout, typename Me = Worker<Pass, Layout>>
__global__ void __launch_bounds__(Me::THREADS, Me::BLOCKS_TO_FIT)
    in_order(Pass pass, Cut cut, Board<typename Pass::Summary> board, int tiles) {
    // Blocks may start in any order, but whoever holds an earlier ticket is certainly running.
    __shared__ u32 ticket;
    Counter& tickets = board.counters[tiles / cut.blocks];
    if (threadIdx.x == 0) ticket = atomicAdd(&tickets.count, 1);
    __syncthreads();  // the ticket is written
    const u32 band = ticket / cut.blocks, chunk = ticket % cut.blocks;

    if (ticket < tiles) {
        Me me(pass, cut, band);
        const auto held = me.load(chunk);
        me.open();
        me.absorb(held);
        board.announce(me, band, chunk);
    }
    // The band before has only earlier tickets, so this wait cannot be a deadlock.
    if (band > 0) {
        Me me(pass, cut, band - 1);
        const auto held = me.template load<Cache::EvictFirst>(chunk);
        me.open();
        board.finish(me, held, band - 1, chunk);
    }
}
// ANCHOR_END: kernel
