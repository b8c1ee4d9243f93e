// Step 7 on Hopper's instructions. One thread produces the other side's tiles, and each of GROUPS
// warp groups consumes them for 64 of the block's rows.
#include "../day75/07_backward.cu"
#include "../day75/group_products.cuh"
#include "../day75/outbox.cuh"

namespace hopper {

constexpr int STREAMED = 64;

template <int WIDTH>
struct Stage {
    Side<Tile<STREAMED, WIDTH>> side;
    Swizzled<STREAMED / 16> saved;  // if these are queries: 16 in a row

    __device__ Saved saved_at(int query) {
        return reinterpret_cast<Saved*>(&saved.at(query / 16, query % 16 / 2))[query % 2];
    }
};

template <int WIDTH, int GROUPS>
struct Shared {
    Ring<Side<Tile<64 * GROUPS, WIDTH>>, 1> own;
    Ring<Stage<WIDTH>, GROUPS + 1> other;
    Outbox outboxes[4 * GROUPS];
};

template <int ROWS, int WIDTH>
__device__ void load_side(Side<Tile<ROWS, WIDTH>>& to, const Side<HeadsMap>& from, Corner corner,
                          Barrier& full) {
    load_tile(to.for_scores, from.for_scores, corner, full);
    load_tile(to.for_dweights, from.for_dweights, corner, full);
}

template <typename T, int WIDTH, int GROUPS, int PARTS, typename Out>
__global__ void __launch_bounds__((GROUPS + 1) * WARP_GROUP, 1)
    backward(const __grid_constant__ Side<HeadsMap> own,
             const __grid_constant__ Side<HeadsMap> other,
             const __grid_constant__ TensorMap boxes_of_saved, const Saved* saved,
             Heads<Out> gradient, Heads<Out> dv, Problem problem, Route route) {
    extern __shared__ Box boxes[];
    auto& shared = *reinterpret_cast<Shared<WIDTH, GROUPS>*>(boxes);
    constexpr bool OWNS_KEYS = PARTS != DQ;
    constexpr int CONSUMERS = GROUPS * WARP_GROUP;
    if (threadIdx.x == 0) shared.own.init(CONSUMERS), shared.other.init(CONSUMERS);
    const Walk<OWNS_KEYS, 64 * GROUPS, STREAMED> walk(problem, route);
    __syncthreads();  // the mbarriers exist

    if (threadIdx.x >= CONSUMERS) {
        if constexpr (GROUPS > 1) shrink_to<24>();
        if (threadIdx.x > CONSUMERS) return;
        shared.own.fill(0, sizeof shared.own.stages,
                        [&](auto& to, Barrier& full) { load_side(to, own, walk.own, full); });
        constexpr int BYTES = sizeof(Stage<WIDTH>::side) + OWNS_KEYS * STREAMED * sizeof(Saved);
        Corner corner = walk.other(0);
        for (int tile = 0; tile < walk.tiles; ++tile, walk.advance(corner))
            shared.other.fill(tile, BYTES, [&](auto& to, Barrier& full) {
                const Place place = {0, int(place_of_saved(problem, corner) / 16)};
                load_side(to.side, other, corner, full);
                if (OWNS_KEYS) load_box(&to.saved, boxes_of_saved, place, full);
            });
    } else {
        if constexpr (GROUPS > 1) grow_to<240>();
        // The shuffle tells the compiler that all lanes agree.
        const int row = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0) * 16, top = row / 64 * 64;
        Saved of_rows[2] = {};
        for (int i = 0; !OWNS_KEYS && i < 2; ++i)
            of_rows[i] = saved[place_of_saved(problem, walk.own) + row + row_of(i)];
        const auto& mine = shared.own.wait_for(0);

        Accumulator<WIDTH> of_gradient = {}, of_dv = {};
        Corner corner = walk.other(0);
        for (int tile = 0; tile < walk.tiles; ++tile, walk.advance(corner)) {
            auto& stage = shared.other.wait_for(tile);
            Accumulator<STREAMED> dots, dweights;
            if (PARTS == DV) dweights = {};
            start_dots<T>(dots, mine.for_scores, top, stage.side.for_scores);
            if (PARTS != DV)
                start_dots<T>(dweights, mine.for_dweights, top, stage.side.for_dweights);
            wait_for_products(dots.item[0], dots.item[1]);
            if (PARTS != DV) pin(dweights);

            walk.hide_from(dots, row, corner.top);
            differentiate(dots, dweights, problem.scale * LOG2_E, [&](int i, int j) {
                return OWNS_KEYS ? stage.saved_at(column_of(j)) : of_rows[i];
            });
            Rounded<STREAMED> weights = rounded<T>(dots), dscores = rounded<T>(dweights);

            if (PARTS != DV) start_mix<T>(of_gradient, dscores, stage.side.for_scores);
            if (PARTS & DV) start_mix<T>(of_dv, weights, stage.side.for_dweights);
            auto& last = PARTS & DV ? of_dv : of_gradient;
            wait_for_products(last.item[0], last.item[1]);
            if (PARTS != DV) pin(of_gradient);
            shared.other.release(tile);
        }

        const Corner rows = {walk.own.sample, walk.own.head, walk.own.top + row};
        const auto store = [&](Heads<Out> to, Accumulator<WIDTH>& sums, float factor) {
            // Padding gets zeros, whatever its sums have come to.
            for (int i = 0; OWNS_KEYS && i < 2; ++i)
                for (float& sum : sums.item[i]) sum = rows.top + row_of(i) < walk.own_end ? sum : 0;
            const int end = OWNS_KEYS ? problem.keys : problem.queries;
            shared.outboxes[row / 16].send(to, rows, end, problem.width, sums, {factor, factor});
        };
        if (PARTS & DV) store(dv, of_dv, 1);
        if (PARTS != DV) store(gradient, of_gradient, problem.scale);
    }
}

}  // namespace hopper
