// Step 4's arithmetic on vectors of logits, as four functions that step 5's options can replace.
#pragma once
#include "../common/softmax.cuh"
#include "../day72/items.cuh"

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
