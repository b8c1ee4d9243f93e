// Step 6: give a long row to a cluster of BLOCKS blocks, which pool their registers.
// The team is now all the threads of the cluster, and its member m owns packs m, m + TEAM, ... The
// blocks write their summaries into each other's shared memory.
// Traffic: one read of each input and one write, for rows up to eight times as long as step 4 took.
#include "../common/softmax.cuh"

// ANCHOR: team
template <typename Pass, int THREADS, int BLOCKS, int PACKS, int N>
__global__ void __launch_bounds__(THREADS) softmax(Pass pass, int columns) {
    constexpr int TEAM = THREADS * BLOCKS, STRIDE = TEAM * N;
    const i64 row = blockIdx.x / BLOCKS;
    const int rank = blockIdx.x % BLOCKS, member = rank * THREADS + threadIdx.x;
    const i64 first = row * columns + member * N;
    const auto owns = [=](int k) { return member * N + k * STRIDE < columns; };
    // ANCHOR_END: team

    Pack<N> held[PACKS][Pass::INPUTS];
#pragma unroll
    for (int k = 0; k < PACKS; ++k)
        if (owns(k)) load_packs(held[k], pass.inputs, first + k * STRIDE);

    auto mine = Pass::Summary::empty();
#pragma unroll
    for (int k = 0; k < PACKS; ++k)
        if (owns(k)) mine = Pass::absorb(mine, held[k]);

    // ANCHOR: exchange
    // Thread t posts this block's summary to block t. Had the blocks fetched them instead, none
    // could return until all the others had fetched.
    __shared__ typename Pass::Summary of_block[BLOCKS];
    mine = block_merge_once<THREADS>(mine);
    wait_for_cluster_start();  // a block that has not begun has no shared memory yet
    if (threadIdx.x < BLOCKS) *in_block(&of_block[rank], threadIdx.x) = mine;
    cluster_sync();  // every block's entry has arrived
    const auto whole = warp_merge<BLOCKS>(of_block[threadIdx.x % BLOCKS]);
    // ANCHOR_END: exchange

#pragma unroll
    for (int k = 0; k < PACKS; ++k)
        if (owns(k)) store_pack(pass.output + first + k * STRIDE, Pass::finish(whole, held[k]));
}
