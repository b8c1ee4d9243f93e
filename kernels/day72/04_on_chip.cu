// Step 4: hold the row on chip between the loss and the gradient, in vectors, with peeling.
// A thread group owns a row, as on day 62. Whoever has the label's logit keeps it out of the sum.
// Traffic: one read and one write.
#include "../common/row_loader.cuh"
#include "../common/softmax.cuh"

// ANCHOR: tally
// Of some logits: the largest, the sum of exp(logit - max) without the label's, and the label's
// logit, or 0 if it is not among them.
struct Tally {
    float max, others, picked;
    __device__ static Tally empty() { return {LOWEST, 0, 0}; }

    __device__ float own() const { return fast_exp(picked - max); }
    // If the label is the largest, own() is exactly 1, and `others` is not rounded against it.
    __device__ float log_sum() const { return log1pf(others + (own() - 1)); }
};

__device__ inline Tally combine(Tally a, Tally b) {
    const Online both = combine(Online{a.max, a.others}, Online{b.max, b.others});
    return {both.max, both.sum, a.picked + b.picked};
}
// ANCHOR_END: tally

// Registers cannot be indexed at run time, so these two go through every item. With == in the
// first, the compiler sees the index after all, and moves the vector to memory.
template <int N>
__device__ float item_at(const Vec<N>& vec, u32 place) {
    float found = 0;
    for (int i = 0; i < N; ++i) found = i <= place ? vec.item[i] : found;
    return found;
}

template <int N>
__device__ void replace(Vec<N>& vec, u32 place, float value) {
    for (int i = 0; i < N; ++i) vec.item[i] = i == place ? value : vec.item[i];
}

// ANCHOR: formula
// A row's gradient: factor * exp(logit - max) + shift, and `of_label` in the label's place.
struct Slope {
    float max, factor, shift, of_label;
};

// `label` counts from the start of the vector, and nearly always lies outside it. It is unsigned,
// so that a place before the vector is a huge number, and one comparison tells.
struct Plain {
    using Partial = Tally;

    template <int N>
    __device__ Tally accumulate(Tally before, const Vec<N>& z, u32 label) const {
        Tally after{before.max, 0, before.picked};
        for (float logit : z.item) after.max = fmaxf(after.max, logit);
        Vec<N> powers;
        for (int i = 0; i < N; ++i) powers.item[i] = fast_exp(z.item[i] - after.max);
        if (label < N) {
            after.picked = item_at(z, label);
            replace(powers, label, 0);
        }
        for (float power : powers.item) after.others += power;
        after.others += before.others * fast_exp(before.max - after.max);
        return after;
    }

    __device__ float loss(Tally row) const { return (row.max - row.picked) + row.log_sum(); }

    __device__ Slope slope(Tally row, float scale) const {
        // The label's p - 1 is minus the others' probability, with nothing to cancel.
        const float factor = scale * fast_reciprocal(row.others + row.own());
        return {row.max, factor, 0, -row.others * factor};
    }

    template <int N>
    __device__ Vec<N> gradient(const Slope& slope, const Vec<N>& z, u32 label) const {
        Vec<N> dz;
        for (int i = 0; i < N; ++i)
            dz.item[i] = slope.factor * fast_exp(z.item[i] - slope.max) + slope.shift;
        if (label < N) replace(dz, label, slope.of_label);
        return dz;
    }
};
// ANCHOR_END: formula

// ANCHOR: passes
// The label's place in a chunk, or a place before the chunk if it is in another.
__device__ inline int label_in(const RowChunk& chunk) {
    const i64 place = chunk.row.label - chunk.column;
    return 0 <= place && place < chunk.length ? int(place) : -1;
}

template <typename Formula, typename Fragment>
__device__ auto accumulate_fragment(const Formula& formula, const RowChunk& chunk,
                                    const Fragment& fragment) {
    const int label = label_in(chunk);
    auto mine = Formula::Partial::empty();
    fragment.for_each(
        [&](int i, const auto& z) { mine = formula.accumulate(mine, z[0], label - i); });
    return mine;
}

template <typename Formula, typename Partial>
__device__ auto gradients(const Formula& formula, const RowChunk& chunk, Partial whole) {
    const int label = label_in(chunk);
    const Slope slope = formula.slope(whole, chunk.row.scale);
    return [=](int i, const auto& z) { return formula.gradient(slope, z[0], label - i); };
}
// ANCHOR_END: passes

// ANCHOR: kernel
// A thread writes only what it has itself read, so `dlogits` may be `logits`.
template <typename RowLoader, typename T, typename Formula>
__device__ void one_row(Rows<const T> logits, Rows<T> dlogits, const Batch& batch,
                        Formula formula) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, logits);
    RowLoader::assemble();
    if (dlogits.first) RowLoader::prefetch(batch, logits);

    const auto whole = RowLoader::reduce_once(accumulate_fragment(formula, chunk, fragment));
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, formula.loss(whole));
    if (dlogits.first) RowLoader::store(chunk, dlogits, fragment, gradients(formula, chunk, whole));
}

template <typename T, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    on_chip(Rows<const T> logits, Rows<T> dlogits, Batch batch) {
    one_row<RowLoader>(logits, dlogits, batch, Plain{});
}
// ANCHOR_END: kernel
