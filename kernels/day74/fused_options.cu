// Steps 5 and 6 as `best` runs them, with any of day 72's formulas in place of the plain loss.
// Threads own what they do in those steps, and the traffic is the same.
#include "../day72/options.cuh"
#include "../day73/ping_pong.cu"
#include "../day74/in_place.cuh"
#include "../day74/products.cuh"
#include "../day74/rows.cuh"
#include "../day74/strips.cuh"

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

template <typename Formula, typename Partial = typename Formula::Partial>
__global__ void merge_strips(Rows<const Partial> notes, float* losses, Formula formula) {
    const auto note = [&](i64 strip) { return notes[blockIdx.x][strip]; };
    const Partial mine = combine_every<4, Partial>(WARP, i64(threadIdx.x), notes.stride, note);
    const Partial whole = warp_reduce(mine);
    if (threadIdx.x == 0) losses[blockIdx.x] = formula.loss(whole);
}

// What a strip takes from its logits before exp(). No strip knows the row's maximum, but in the
// range of f32 and bf16 anything near it will do. With steps this coarse, they mostly agree.
__device__ inline float level_for(float max) {
    return 64 * floorf((max + 24) / 64);
}

// A strip's note is its level, and the sum of its exponentials without the label's.
template <typename Formula>
struct Exponentiate {
    static constexpr bool STORES = true;
    Formula formula;
    Strips<Online> strips;
    float* picked;  // each row's logit for its label

    template <typename ThreadTile>
    __device__ void operator()(ThreadTile& thread_tile, Sizes size) const {
        strips.for_each_row(thread_tile, size, [&](i64 row, auto& z, u32 label, int columns) {
            if (label < ThreadTile::COLUMNS) picked[row] = item_at(z, label);
            prepare<ThreadTile>(formula, z, row < size.m, columns);
            const float level = level_for(largest_in_strip<ThreadTile>(z));
            if (label < ThreadTile::COLUMNS) replace(z, label, -INFINITY);
            const Sum sum{row < size.m ? exponentiate(formula, z, level) : 0};
            return Online{level, warp_reduce<ThreadTile::LANES>(sum).value};
        });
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

// Afterwards a row of dlogits is that of `powers` times its entry in `factors`.
template <typename T, int STRIP, typename Formula>
__global__ void finish_rows(Rows<T> powers, i64 classes, Rows<const Online> notes,
                            const float* picked, const int* labels, float* factors, float* losses,
                            Formula formula) {
    const i64 row = blockIdx.x;
    const float scale = factors[row];
    const int label = labels[row];
    const auto note = [&](i64 strip) { return notes[row][strip]; };
    const Online mine = combine_every<2, Online>(BLOCK, i64(threadIdx.x), notes.stride, note);
    const auto [level, sum] = block_reduce_once<BLOCK>(mine);
    mend<STRIP>(powers[row], classes, notes[row], level);

    __shared__ float factor, of_label;
    if (threadIdx.x == 0) {
        // Day 72's formula wants a maximum near the true one, and the log of the sum is such.
        const float top = level + logf(fmaxf(sum, 1e-20f));
        const Vec<1> logit{picked[row]};
        const Tally whole = formula.accumulate({top, sum * fast_exp(level - top), 0}, logit, 0);
        losses[row] = formula.loss(whole);

        // A z-loss can make the factor exactly 0, and the label's element is divided by it.
        const Slope slope = formula.slope(whole, 1);
        factor = (slope.factor == 0 ? 1e-9f : slope.factor) * fast_exp(level - slope.max);
        of_label = formula.gradient(slope, logit, 0).item[0];
    }
    __syncthreads();  // both are written, and the label's place has been mended

    if (scale == 0 || is_moderate(scale * factor)) {
        if (threadIdx.x > 0) return;
        powers[row][label] = T(of_label / factor);
        factors[row] = scale * factor;
    } else {  // rare, and the pass that we had hoped to save
        for (i64 i = threadIdx.x; i < classes; i += BLOCK)
            powers[row][i] = T((i == label ? of_label : float(powers[row][i]) * factor) * scale);
        if (threadIdx.x == 0) factors[row] = 1;
    }
}
