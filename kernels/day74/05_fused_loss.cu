// Step 5: reduce the logits in the product's epilogue, while they are still in registers.
// When a tile is summed, a few lanes hold a strip of each of its rows, and reduce that to a partial
// result. In a second launch, a warp owns a row and combines its strips.
// Traffic: no logit is written or read. This step gives the loss alone.
#include "../common/batch.cuh"
#include "../day72/formula.cuh"
#include "../day74/products.cuh"

// ANCHOR: epilogue
// The kernel is one of day 73's, which end with `epilogue(tile, size); if (STORES) c.store(...);`
struct ReduceStrips {
    static constexpr bool STORES = false;
    const float* bias;  // [classes], or null
    const int* labels;  // [tokens]
    Rows<Tally> notes;  // [tokens, strips]: day 72's {max, others, picked}

    // tile.sums[i].item[j] is this thread's logit for token tile.row(i) and class tile.column(j).
    // LANES lanes share those tokens, and between them hold STRIP neighbouring classes.
    template <typename Tile>
    __device__ void operator()(Tile& tile, Sizes size) const {
        int label[Tile::ROWS];  // all are asked for before any is used, so the thread waits once
        for (int i = 0; i < Tile::ROWS; ++i)
            label[i] = tile.row(i) < size.m ? labels[tile.row(i)] : -1;

        // Add the bias. Past the last class it is -inf, which adds nothing to a sum of exp().
        const int columns = min(size.n - tile.left, i64(Tile::STRIP));
        if (bias || Tile::offset(Tile::COLUMNS - 1) >= columns) {
#pragma unroll
            for (int j = 0; j < Tile::COLUMNS; ++j) {
                float more = Tile::offset(j) < columns ? 0 : -INFINITY;
                if (bias && Tile::offset(j) < columns) more = bias[tile.column(j)];
                for (auto& z : tile.sums) z.item[j] += more;
            }
        }

#pragma unroll
        for (int i = 0; i < Tile::ROWS; ++i) {
            auto& z = tile.sums[i];
            float max = LOWEST, others = 0, picked = 0;
            for (float logit : z.item) max = fmaxf(max, logit);
            max = warp_reduce<Tile::LANES>(Max{max}).value;
            // As on day 72, the label's logit is kept out of the sum, if this thread holds it.
            if (const u32 j = tile.index_of(label[i]); j < Tile::COLUMNS) {
                picked = item_at(z, j);
                replace(z, j, -INFINITY);
            }
            for (float logit : z.item) others += fast_exp(logit - max);

            const Tally strip{max, warp_reduce<Tile::LANES>(Sum{others}).value,
                              warp_reduce<Tile::LANES>(Sum{picked}).value};
            if (tile.row(i) < size.m && columns > 0 && tile.left % Tile::STRIP == 0)
                notes[tile.row(i)][tile.left / Tile::STRIP] = strip;  // by its first lane
        }
    }
};
// ANCHOR_END: epilogue

// ANCHOR: merge
// A row's strips were in different blocks, so they can meet only now.
__global__ void merge_strips(Rows<const Tally> notes, float* losses) {
    const auto note = [&](i64 strip) { return notes[blockIdx.x][strip]; };
    const Tally mine = combine_every<4, Tally>(WARP, i64(threadIdx.x), notes.stride, note);
    const Tally row = warp_reduce(mine);
    if (threadIdx.x == 0) losses[blockIdx.x] = (row.max - row.picked) + row.log_sum();
}
// ANCHOR_END: merge
