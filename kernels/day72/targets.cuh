// The formula for when every class has a target of its own: probabilities in place of labels, or
// smoothing with class weights. A row's loss is the sum of target * (lse - logit).
#pragma once
#include "../day72/options.cuh"
#include "../day72/passes.cuh"

// ANCHOR: soft
// Of some logits: the largest, the sum of exp(logit - max), the sum of their targets, and that of
// target * (max - logit).
struct SoftTally {
    float max, sum, mass, below;
    __device__ static SoftTally empty() { return {LOWEST, 0, 0, 0}; }

    __device__ float below_from(float top) const {
        return mass ? below + mass * (top - max) : below;
    }
};

__device__ inline SoftTally combine(SoftTally a, SoftTally b) {
    const Online both = combine(Online{a.max, a.sum}, Online{b.max, b.sum});
    return {both.max, both.sum, a.mass + b.mass, a.below_from(both.max) + b.below_from(both.max)};
}

// It takes the place of `Plain`, and has the targets `t` where that has a label.
struct Soft : Options {
    using Partial = SoftTally;

    template <int N>
    __device__ SoftTally accumulate(SoftTally before, const Vec<N>& z, const Vec<N>& t) const {
        float max = before.max;
        for (float logit : z.item) max = fmaxf(max, logit);
        SoftTally these{max, 0, 0, 0};
        for (int i = 0; i < N; ++i) {
            these.sum += fast_exp(z.item[i] - max);
            these.mass += t.item[i];
            // A masked class with no target costs nothing, where 0 * inf would be NaN.
            these.below += t.item[i] ? t.item[i] * (max - z.item[i]) : 0;
        }
        return {max, before.sum * fast_exp(before.max - max) + these.sum, before.mass + these.mass,
                before.below_from(max) + these.below};
    }

    __device__ float loss(SoftTally row) const {
        const float log_sum = logf(row.sum), lse = row.max + log_sum;
        return row.below + row.mass * (log_sum + z_loss * lse * lse);
    }

    // `of_label` is what a target of 1 adds.
    __device__ Slope slope(SoftTally row, float scale) const {
        const float by_z_loss = 1 + 2 * z_loss * (row.max + logf(row.sum));
        return {row.max, scale * row.mass * by_z_loss / row.sum, 0, -scale};
    }

    template <int N>
    __device__ Vec<N> gradient(const Slope& slope, const Vec<N>& z, const Vec<N>& t) const {
        Vec<N> dz;
        for (int i = 0; i < N; ++i)
            dz.item[i] =
                slope.factor * fast_exp(z.item[i] - slope.max) + slope.of_label * t.item[i];
        return dz;
    }
};
// ANCHOR_END: soft

// These tensors need not lie as the logits do, nor have their type.
template <int N, typename T>
__device__ Vec<N> load_anywhere(const T* from) {
    constexpr int PART = N < MAX_VEC<T> ? N : MAX_VEC<T>;
    Vec<N> vec;
    if (u64(from) % (PART * sizeof(T)) == 0) {
        for (int first = 0; first < N; first += PART) {
            const Vec<PART> part = load_vec<PART>(from + first);
            for (int i = 0; i < PART; ++i) vec.item[first + i] = part.item[i];
        }
    } else {
        for (int i = 0; i < N; ++i) vec.item[i] = float(from[i]);
    }
    return vec;
}

// The outermost layer around `Soft`, which knows where the targets come from.
template <typename Inner, typename P>
struct Against : Inner {
    const P* probabilities;  // [rows, classes], unless the rows have labels
    const float* class_weight;
    i64 classes;

    // Those of the logits `z`, which begin at place `i` of the chunk.
    template <int N>
    __device__ Vec<N> targets(const RowChunk& chunk, int i, const Vec<N>& z) const {
        const i64 column = chunk.column + i;
        Vec<N> t;
        if (probabilities) {
            t = load_anywhere<N>(probabilities + chunk.row.number * classes + column);
        } else {
            for (int e = 0; e < N; ++e) t.item[e] = column + e == chunk.row.label;
        }
        const float even = this->smoothing / classes;
        for (float& target : t.item) target = (1 - this->smoothing) * target + even;
        if (!class_weight) return t;
        const Vec<N> weights = load_anywhere<N>(class_weight + column);
        for (int e = 0; e < N; ++e) t.item[e] *= weights.item[e];
        return t;
    }
};

// Step 5's two passes. The kernels get these overloads when their formula is an `Against`.
template <typename Inner, typename P, typename Fragment>
__device__ SoftTally accumulate_fragment(const Against<Inner, P>& formula, const RowChunk& chunk,
                                         const Fragment& fragment) {
    SoftTally mine = SoftTally::empty();
    fragment.for_each([&](int i, const auto& z) {
        mine = formula.accumulate(mine, z[0], formula.targets(chunk, i, z[0]));
    });
    return mine;
}

template <typename Inner, typename P>
__device__ auto gradients(const Against<Inner, P>& formula, const RowChunk& chunk,
                          SoftTally whole) {
    const Slope slope = formula.slope(whole, chunk.row.scale);
    return [=](int i, const auto& z) {
        return formula.gradient(slope, z[0], formula.targets(chunk, i, z[0]));
    };
}
