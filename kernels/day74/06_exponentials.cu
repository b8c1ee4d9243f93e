// Step 6: store the exponentials in place of the logits. A row of them is its gradient but for one
// factor and one element, and the factor can go on x and dx, which are small.
// Lanes hold strips as in step 5. Then a block owns a row, and touches almost none of it.
// Traffic: the exponentials are written once, and read only by the two gradient products.
#include "../day72/formula.cuh"
#include "../day74/products.cuh"
#include "../day74/rows.cuh"

// ANCHOR: level
// What a strip takes from its logits before exp(). No strip knows the row's maximum, but in the
// range of f32 and bf16 anything near it will do. With steps this coarse, they mostly agree.
__device__ inline float level_for(float max) {
    return 64 * floorf((max + 24) / 64);
}
// ANCHOR_END: level

// The kernel is one of day 73's, which end with `epilogue(tile, size); if (STORES) c.store(...);`
struct Exponentiate {
    static constexpr bool STORES = true;
    const float* bias;   // [classes], or null
    const int* labels;   // [tokens]
    Rows<Online> notes;  // [tokens, strips]: the level as max, and the sum but for the label's
    float* picked;       // [tokens]: the label's logit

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

        // ANCHOR: epilogue
#pragma unroll
        for (int i = 0; i < Tile::ROWS; ++i) {
            auto& z = tile.sums[i];
            float max = LOWEST, others = 0;
            for (float logit : z.item) max = fmaxf(max, logit);
            const float level = level_for(warp_reduce<Tile::LANES>(Max{max}).value);
            if (const u32 j = tile.index_of(label[i]); j < Tile::COLUMNS) {
                picked[tile.row(i)] = item_at(z, j);
                replace(z, j, -INFINITY);
            }
            // Each exponential takes its logit's register, and so is what the product stores.
            // Without the `if`, the compiler works on a copy, and there are too few for that.
            if (tile.row(i) < size.m)
                for (float& item : z.item) others += item = fast_exp(item - level);

            const Online strip{level, warp_reduce<Tile::LANES>(Sum{others}).value};
            if (tile.row(i) < size.m && columns > 0 && tile.left % Tile::STRIP == 0)
                notes[tile.row(i)][tile.left / Tile::STRIP] = strip;  // by its first lane
        }
        // ANCHOR_END: epilogue
    }
};

// Brings the strips that chose a lower level to the row's. A warp looks at 32 strips at once, and
// then takes any that need it in turn.
template <int STRIP, typename T>
__device__ void mend(T* powers, i64 classes, const Online* notes, float level) {
    const int lane = threadIdx.x % WARP, strips = (classes + STRIP - 1) / STRIP;
    for (int first = threadIdx.x - lane; first < strips; first += BLOCK) {
        const bool is_lower = first + lane < strips && notes[first + lane].max != level;
        for (u32 left = __ballot_sync(ALL_LANES, is_lower); left; left &= left - 1) {
            const i64 strip = first + __ffs(left) - 1, end = min((strip + 1) * STRIP, classes);
            const float factor = fast_exp(notes[strip].max - level);
            for (i64 i = strip * STRIP + lane; i < end; i += WARP)
                powers[i] = T(float(powers[i]) * factor);
        }
    }
}

// Whether x can be multiplied by this, and stay well within the range of bf16.
__device__ inline bool is_moderate(float factor) {
    return 1e-26f < fabsf(factor) && fabsf(factor) < 1e26f;
}

// ANCHOR: finish
// Afterwards a row of dlogits is that of `powers` times its entry in `factors`.
template <typename T, int STRIP>
__global__ void finish_rows(Rows<T> powers, i64 classes, Rows<const Online> notes,
                            const float* picked, const int* labels, float* factors, float* losses) {
    const i64 row = blockIdx.x;
    const float scale = factors[row], logit = picked[row];
    const int label = labels[row];
    const auto note = [&](i64 strip) { return notes[row][strip]; };
    const Online mine = combine_every<2, Online>(BLOCK, i64(threadIdx.x), notes.stride, note);
    const auto [level, others] = block_reduce_once<BLOCK>(mine);
    mend<STRIP>(powers[row], classes, notes[row], level);
    __syncthreads();  // the label's place has been mended

    // Softmax is a power times `factor`. The label's gradient is p - 1, or -others times `factor`.
    const float own = fast_exp(logit - level), factor = fast_reciprocal(others + own);
    if (threadIdx.x == 0)  // a small loss is the log of nearly 1, which log1pf does not round away
        losses[row] = own > others ? log1pf(others / own) : (level - logit) + logf(others + own);

    if (scale == 0 || is_moderate(scale * factor)) {
        if (threadIdx.x > 0) return;
        powers[row][label] = T(-others);
        factors[row] = scale * factor;
    } else {  // rare, and the pass that we had hoped to save
        for (i64 i = threadIdx.x; i < classes; i += BLOCK)
            powers[row][i] = T((i == label ? -others : float(powers[row][i])) * factor * scale);
        if (threadIdx.x == 0) factors[row] = 1;
    }
}

// For x before the product that gives dweight, and for dx after its own. `to` may be `from`.
template <typename T, int N>
__global__ void scale_rows(Rows<const T> from, Rows<T> to, i64 columns, const float* factors) {
    move_row<N>(from[blockIdx.x], to[blockIdx.x], columns, factors[blockIdx.x]);
}
// ANCHOR_END: finish
