// Mean and variance by Welford's and Chan's updates, which never subtract two large sums. Day 63
// explains them in step 2.
#pragma once
#include "../common/math.cuh"
#include "../common/reduce.cuh"
#include "../common/vec.cuh"

// Of some set of values.
struct Welford {
    float count, mean, variance;
    __device__ static Welford empty() { return {0, 0, 0}; }

    // A variance that has overflowed would give 0, and a y that looks right. Times 0 it gives NaN.
    __device__ float rstd(float eps) const { return rsqrtf(variance + eps) + 0 * (variance + eps); }
};

__device__ inline Welford combine(Welford a, Welford b) {
    const float count = a.count + b.count;
    // An exact division is a dozen instructions and a branch. This is one, and good to 1e-7.
    const float each = fast_reciprocal(fmaxf(count, 1.0f));
    const float share_a = a.count * each, share_b = b.count * each;
    const float gap = b.mean - a.mean;
    return {count, a.mean + share_b * gap,
            share_a * (a.variance + share_b * gap * gap) + share_b * b.variance};
}

// ANCHOR: welford_of
template <int N>
__device__ Welford welford_of(const Vec<N>& vec) {
    // Summed in pairs, so that N equal values give back exactly that value.
    Vec<N> sums = vec;
    for (int stride = 1; stride < N; stride *= 2)
        for (int i = 0; i < N; i += 2 * stride) sums.item[i] += sums.item[i + stride];
    const float mean = sums.item[0] / N;
    float squares = 0;
    for (int i = 0; i < N; ++i) squares += (vec.item[i] - mean) * (vec.item[i] - mean);
    return {N, mean, squares / N};
}
// ANCHOR_END: welford_of

// ANCHOR: each
// Welford's update: adds item i to stats[i]. They all have one count, and so share one division.
template <int N>
__device__ void add_one_to_each(Welford (&stats)[N], const Vec<N>& vec) {
    const float count = stats[0].count + 1;
    const float share = fast_reciprocal(count), rest = stats[0].count * share;
    for (int i = 0; i < N; ++i) {
        const auto [_, mean, variance] = stats[i];
        const float gap = vec.item[i] - mean;
        stats[i] = {count, mean + share * gap, variance + share * (rest * gap * gap - variance)};
    }
}
// ANCHOR_END: each
