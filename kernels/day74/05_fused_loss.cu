// Step 5: summarise the logits in the product's epilogue, while they are still in registers.
// The product is one of day 73's. The lanes that share a strip of a row merge their summaries, and
// then a warp owns a row and merges its strips.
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

    // Adds the bias, and calls work(row, logits, label, columns) for each row of the patch. `label`
    // counts within `logits`, and the classes end `columns` past their first. The first lane of a
    // strip keeps the note that comes back.
    template <typename Patch, typename Work>
    __device__ void for_each_row(Patch& patch, Sizes size, Work work) const {
        const int columns = min(size.n - patch.left, i64(Patch::STRIP));
        int of_row[Patch::ROWS];  // all are asked for before any is used, so the thread waits once
        for (int i = 0; i < Patch::ROWS; ++i)
            of_row[i] = patch.row(i) < size.m ? labels[patch.row(i)] : -1;
        if (bias) add_bias(patch, columns);
#pragma unroll
        for (int i = 0; i < Patch::ROWS; ++i) {
            const i64 row = patch.row(i);
            const Note note = work(row, patch.sums[i], patch.index_of(of_row[i]), columns);
            if (row < size.m && columns > 0 && patch.left % Patch::STRIP == 0)
                notes[row][patch.left / Patch::STRIP] = note;
        }
    }

    template <typename Patch>
    __device__ void add_bias(Patch& patch, int columns) const {
#pragma unroll
        for (int j = 0; j < Patch::COLUMNS; ++j) {
            const float more = Patch::offset(j) < columns ? bias[patch.column(j)] : 0;
            for (auto& row : patch.sums) row.item[j] += more;
        }
    }
};
// ANCHOR_END: strip

// ANCHOR: epilogue
template <typename Formula, typename Summary = typename Formula::Summary>
struct Summarise {
    static constexpr bool STORES = false;
    Formula formula;
    Strips<Summary> strips;

    template <typename Patch>
    __device__ void operator()(Patch& patch, Sizes size) const {
        strips.for_each_row(patch, size, [&](i64, const auto& logits, u32 label, int columns) {
            Summary mine = Summary::empty();
            if (Patch::offset(Patch::COLUMNS - 1) < columns) {
                // The formula works on a copy, and the registers have room only for a small one.
                constexpr int PART = Patch::COLUMNS < 16 ? Patch::COLUMNS : 16;
#pragma unroll
                for (int j = 0; j < Patch::COLUMNS; j += PART) {
                    Pack<PART> part;
                    for (int e = 0; e < PART; ++e) part.item[e] = logits.item[j + e];
                    mine = formula.absorb(mine, part, label - j);
                }
            } else {  // the classes end in this strip
#pragma unroll
                for (int j = 0; j < Patch::COLUMNS; ++j)
                    if (Patch::offset(j) < columns)
                        mine = formula.absorb(mine, Pack<1>{logits.item[j]}, label - j);
            }
            return warp_merge<Patch::LANES>(mine);
        });
    }
};
// ANCHOR_END: epilogue

// ANCHOR: merge
template <typename Formula, typename Summary = typename Formula::Summary>
__global__ void merge_strips(Rows<const Summary> notes, float* losses, Formula formula) {
    const auto note = [&](i64 strip) { return notes[blockIdx.x][strip]; };
    const Summary mine = merge_every<4, Summary>(WARP, i64(threadIdx.x), notes.stride, note);
    const Summary whole = warp_merge(mine);
    if (threadIdx.x == 0) losses[blockIdx.x] = formula.loss(whole);
}
// ANCHOR_END: merge
