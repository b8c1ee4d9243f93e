// Step 6 for `best` where a row of dlogits is no multiple of what the product can store: in f16,
// which lacks the range, and with smoothing. Each strip stores its exponentials in f16 against its
// own maximum, and one pass turns them into the gradient, in place. There a block owns a chunk.
// Traffic: step 6's, and one more read and write. Logits in f32 would take twice that.
#include "../day73/ping_pong.cu"
#include "../day74/in_place.cuh"
#include "../day74/products.cuh"
#include "../day74/rows.cuh"
#include "../day74/strips.cuh"

// What a strip takes from its logits, so that the largest exponential comes to between half of
// F16_TOP and all of it. Strips then differ by powers of two, and rescaling rounds nothing again.
__device__ inline float level_under(float max) {
    const bool is_too_coarse = !(fabsf(max) < 1e4f);
    return is_too_coarse ? max : LN_2 * (ceilf(max * LOG2_E) - 15);
}

// Smoothing needs the logits' sum too. It leaves out the label's, and those past the last class.
template <typename Tile, int N>
__device__ void note_spread(Tally&, const Vec<N>&, u32, int) {}

template <typename Tile, int N>
__device__ void note_spread(Spread& note, const Vec<N>& z, u32 label, int columns) {
    const int count = Tile::count_before(columns);
#pragma unroll
    for (int j = 0; j < N; ++j) note.below += j < count && j != label ? note.max - z.item[j] : 0;
    note.count = count - (label < N);
}

// A strip's note is the formula's partial result without the label's logit, with its level as max.
template <typename Formula, typename Partial = typename Formula::Partial>
struct Exponentiate {
    static constexpr bool STORES = true;
    Formula formula;
    Strips<Partial> strips;
    float* picked;  // each row's logit for its label

    template <typename Tile>
    __device__ void operator()(Tile& tile, Sizes size) const {
        strips.for_each_row(tile, size, [&](i64 row, auto& z, u32 label, int columns) {
            if (label < Tile::COLUMNS) picked[row] = item_at(z, label);
            prepare<Tile>(formula, z, row < size.m, columns);
            // Beside a confident label's exponential, f16 would have no room for the others.
            if (label < Tile::COLUMNS) replace(z, label, -INFINITY);
            Partial note = Partial::empty();
            note.max = level_under(largest_in_strip<Tile>(z));
            if (row < size.m) note_spread<Tile>(note, z, label, columns);
            if (row < size.m) note.others = exponentiate(formula, z, note.max);
            return warp_reduce<Tile::LANES>(note);
        });
    }
};

// `dlogits` holds f16 when it begins, whatever T is. With an `owed`, a row is scaled to fill the
// range of f16, as in step 2. A row has `chunks` blocks.
template <typename T, int STRIP, typename Formula, typename Partial = typename Formula::Partial>
__global__ void finish_rows(Rows<T> dlogits, i64 classes, Rows<const Partial> notes,
                            const float* picked, const int* labels, const float* factors,
                            float* losses, float* owed, int chunks, Formula formula) {
    const i64 row = blockIdx.x / chunks;
    const u32 chunk = blockIdx.x % chunks, label = labels[row];
    const Vec<1> logit{picked[row]};
    const auto note = [&](i64 strip) { return notes[row][strip]; };
    const Partial others = block_reduce_once<BLOCK>(
        combine_every<2, Partial>(BLOCK, i64(threadIdx.x), notes.stride, note));
    const Partial whole = formula.accumulate(others, logit, 0);
    const Slope slope = formula.slope(whole, 1);
    const float of_label = formula.gradient(slope, logit, 0).item[0];
    const float factor = slope.factor * fast_exp(others.max - slope.max);

    float scale = factors[row];
    if (owed) {
        const float of_others = fabsf(factor) * others.others + fabsf(slope.shift);
        const float most = F16_TOP / fmaxf(fmaxf(of_others, fabsf(of_label)), 1e-30f);
        // The most that makes the factor a power of two.
        const float power = __uint_as_float(__float_as_uint(factor * most) & 0x7f800000);
        const float boost = power > 0 ? power / fabsf(factor) : most;
        if (chunk == 0 && threadIdx.x == 0) owed[row] = scale / boost;
        scale = boost;
    }
    if (chunk == 0 && threadIdx.x == 0) losses[row] = formula.loss(whole);

    const i64 stride = i64(chunks) * BLOCK * 8;
    for (i64 i = (chunk * BLOCK + threadIdx.x) * i64(8); i < classes; i += stride) {
        Vec<8> vec = load_vec<8>(reinterpret_cast<const f16*>(dlogits[row] + i));
        const float of_strip = factor * fast_exp(notes[row][i / STRIP].max - others.max);
        for (float& item : vec.item) item = (item * of_strip + slope.shift) * scale;
        if (u64(label - i) < 8) replace(vec, label - i, of_label * scale);
        store_vec<Cache::WriteBack>(dlogits[row] + i, vec);
    }
}
