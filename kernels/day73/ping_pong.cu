// Step 8's kernel for a costly epilogue. A warp group owns a whole tile, and a block's two take
// turns at the tensor cores, so that one multiplies while the other finishes. Day 74 explains it.
// Traffic: a cluster's two tiles lie side by side, and share the boxes of a.
#include "../common/cluster.cuh"
#include "../day73/outbox.cuh"

namespace warp_groups {

template <typename A, typename B, typename Out, typename Epilogue, int WIDTH, int ROWS>
__global__ void __launch_bounds__(THREADS, 1)
    ping_pong(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
              const __grid_constant__ TensorMap boxes_of_c, Sizes size, Epilogue epilogue) {
    static_assert(!A::TRANSPOSED && !B::TRANSPOSED);
    using Usual = Pipeline<A, B, WIDTH, ROWS, Alone>;  // for its types and its helpers
    constexpr int STAGES = Usual::STAGES, HALVES = ROWS > 64 ? 2 : 1, WARPS = WARP_GROUP / WARP;
    struct WithTurns : Shared<WIDTH, ROWS> {
        Barrier turns[2];
    };
    extern __shared__ Box memory[];
    auto& shared = *reinterpret_cast<WithTurns*>(memory);
    auto& [stages, full, empty] = shared.ring;
    if (threadIdx.x < STAGES) full[threadIdx.x].init(1), empty[threadIdx.x].init(2 * WARPS);
    if (threadIdx.x < 2) shared.turns[threadIdx.x].init(WARPS);
    cluster_sync();  // the mbarriers exist

    // The cluster's tiles, one turn after another.
    const TileOrder<HEIGHT, 2 * WIDTH> order(size);
    const u32 rank = blockIdx.x % 2, rounds = (size.k + DEPTH - 1) / DEPTH;
    const auto tile_of = [](u32 turn) { return blockIdx.x / 2 + turn * (gridDim.x / 2); };

    if (threadIdx.x >= CONSUMERS) {
        shrink_to<24>();
        u32 stage = 0, phase = 0;
        for (u32 turn = 0; threadIdx.x == CONSUMERS && tile_of(turn) < order.count(); ++turn) {
            const auto corner = order.corner(tile_of(turn));
            const int own_rows = rank * ROWS / 2, top = Usual::first_row(corner.top, size);
            // Any rows of b are quicker to fetch than the zeros past its edge.
            const int left = corner.left + rank * WIDTH < size.n ? corner.left + rank * WIDTH : 0;
            for (int k = 0; k < rounds * DEPTH; k += DEPTH) {
                auto& to = stages[stage];
                empty[stage].wait_for(phase - 1);
                full[stage].arrive_and_expect(sizeof to);
                load_box_for_both(to.a.vecs[own_rows], a, {k, top + own_rows}, full[stage]);
                load_box(&to.b, b, {k, left}, full[stage]);
                if (++stage == STAGES) stage = 0, ++phase;
            }
        }
    } else {
        grow_to<240>();
        const int lane = threadIdx.x % WARP, warp = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0);
        const int group = warp / WARPS;
        int sent = 0;
        // ANCHOR: turns
        for (u32 turn = group; tile_of(turn) < order.count(); turn += 2) {
            // The ring goes on from where the other group's tile ends.
            u32 stage = u64(turn) * rounds % STAGES, phase = u64(turn) * rounds / STAGES;
            u32 round = 0, previous = 0;
            typename Usual::Sums halves[HALVES];  // of 64 rows each
            shared.turns[group].wait_for(turn / 2 - 1 + group);
            // If this loop might not run at all, ptxas would wait after each product.
            do {
                const auto& from = stages[stage];
                full[stage].wait_for(phase);
                begin_products();
                for (int k_step = 0; k_step < DEPTH / 16; ++k_step)
                    for (int half = 0; half < HALVES; ++half)
                        Usual::multiply(halves[half],
                                        describe<false>(from.a.vecs[64 * half], k_step),
                                        describe<false>(&from.b, k_step), round > 0 || k_step > 0);
                commit_products();
                if (round + 1 == rounds && lane == 0) shared.turns[1 - group].arrive();
                wait_for_products_but_one();
                if (round > 0 && lane < 2) empty[previous].arrive_in(lane);
                previous = stage;
                if (++stage == STAGES) stage = 0, ++phase;
            } while (++round < rounds);
            // ANCHOR_END: turns
            for (auto& half : halves) wait_for_products(half.sums[0].item, half.sums[1].item);
            if (lane < 2) empty[previous].arrive_in(lane);

            // One copy of the epilogue serves both halves: two crowd the instruction cache.
            const auto corner = order.corner(tile_of(turn));
            auto& thread_tile = halves[0];
#pragma unroll 1
            for (int half = 0; half < HALVES; ++half, thread_tile = halves[HALVES - 1]) {
                Usual::locate(thread_tile, corner.top, corner.left + rank * WIDTH,
                              half * WARPS + warp % WARPS, size);
                epilogue(thread_tile, size);
                if constexpr (Epilogue::STORES)
                    shared.outboxes[warp].template send<Out>(thread_tile, boxes_of_c, false, sent);
            }
        }
        wait_for_boxes_but<0>();  // shared memory must outlast the stores
    }
    cluster_sync();  // no block leaves while another may still arrive at its mbarriers
}

}  // namespace warp_groups
