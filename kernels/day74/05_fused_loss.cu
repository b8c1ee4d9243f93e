// Step 5: reduce the logits in the product's epilogue, while they are still in registers.
// The product is one of day 73's. The lanes that share a strip of a row combine their partial
// results, and then a warp owns a row and combines its strips.
// Traffic: no logit is written or read. This step gives the loss alone.
#include "../day73/04_register_tiles.cu"
#include "../day73/05_tensor_cores.cu"
#include "../day73/08_pairs.cu"
#include "../day74/04_live_tokens.cu"

// ANCHOR: strip
// What both fused epilogues know: the bias, each row's label, and where to note each of its strips.
template <typename Note>
struct Strips {
    const float* bias;
    const int* labels;
    Rows<Note> notes;

    // Adds the bias, and calls work(row, logits, label, columns) for each row of the thread tile.
    // `label` counts within `logits`, and the classes end `columns` past their first. The first
    // lane of a strip keeps the note that comes back.
    template <typename ThreadTile, typename Work>
    __device__ void for_each_row(ThreadTile& thread_tile, Sizes size, Work work) const {
        const int columns = min(size.n - thread_tile.left, i64(ThreadTile::STRIP));
        // All the labels are asked for before any is used, so the thread waits once.
        int of_row[ThreadTile::ROWS];
        for (int i = 0; i < ThreadTile::ROWS; ++i)
            of_row[i] = thread_tile.row(i) < size.m ? labels[thread_tile.row(i)] : -1;
        if (bias) add_bias(thread_tile, columns);
#pragma unroll
        for (int i = 0; i < ThreadTile::ROWS; ++i) {
            const i64 row = thread_tile.row(i);
            const Note note =
                work(row, thread_tile.sums[i], thread_tile.index_of(of_row[i]), columns);
            if (row < size.m && columns > 0 && thread_tile.left % ThreadTile::STRIP == 0)
                notes[row][thread_tile.left / ThreadTile::STRIP] = note;
        }
    }

    template <typename ThreadTile>
    __device__ void add_bias(ThreadTile& thread_tile, int columns) const {
#pragma unroll
        for (int j = 0; j < ThreadTile::COLUMNS; ++j) {
            const float more = ThreadTile::offset(j) < columns ? bias[thread_tile.column(j)] : 0;
            for (auto& row : thread_tile.sums) row.item[j] += more;
        }
    }
};
// ANCHOR_END: strip

// ANCHOR: epilogue
template <typename Formula, typename Partial = typename Formula::Partial>
struct ReduceStrips {
    static constexpr bool STORES = false;
    Formula formula;
    Strips<Partial> strips;

    template <typename ThreadTile>
    __device__ void operator()(ThreadTile& thread_tile, Sizes size) const {
        strips.for_each_row(
            thread_tile, size, [&](i64, const auto& logits, u32 label, int columns) {
                Partial mine = Partial::empty();
                if (ThreadTile::offset(ThreadTile::COLUMNS - 1) < columns) {
                    // The formula works on a copy, and only a small one fits in the registers.
                    constexpr int PART = ThreadTile::COLUMNS < 16 ? ThreadTile::COLUMNS : 16;
#pragma unroll
                    for (int j = 0; j < ThreadTile::COLUMNS; j += PART) {
                        Vec<PART> part;
                        for (int e = 0; e < PART; ++e) part.item[e] = logits.item[j + e];
                        mine = formula.accumulate(mine, part, label - j);
                    }
                } else {  // the classes end in this strip
#pragma unroll
                    for (int j = 0; j < ThreadTile::COLUMNS; ++j)
                        if (ThreadTile::offset(j) < columns)
                            mine = formula.accumulate(mine, Vec<1>{logits.item[j]}, label - j);
                }
                return warp_reduce<ThreadTile::LANES>(mine);
            });
    }
};
// ANCHOR_END: epilogue

// ANCHOR: merge
template <typename Formula, typename Partial = typename Formula::Partial>
__global__ void merge_strips(Rows<const Partial> notes, float* losses, Formula formula) {
    const auto note = [&](i64 strip) { return notes[blockIdx.x][strip]; };
    const Partial mine = combine_every<4, Partial>(WARP, i64(threadIdx.x), notes.stride, note);
    const Partial whole = warp_reduce(mine);
    if (threadIdx.x == 0) losses[blockIdx.x] = formula.loss(whole);
}
// ANCHOR_END: merge
