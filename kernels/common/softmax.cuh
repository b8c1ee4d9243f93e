// The arithmetic of softmax and log-softmax, apart from who holds which element. Day 62 explains it
// in step 3.
//
// Both passes have one outline: `accumulate` a row's vectors into a partial result, combine those
// of all who share the row, and `finish` each vector.
#pragma once
#include "math.cuh"
#include "reduce.cuh"
#include "vec.cuh"

// ANCHOR: online
// Of some values: the largest, and the sum of exp(value - max).
struct Online {
    float max, sum;
    // Not -inf, or combining two empty ones would take -inf from -inf.
    __device__ static Online empty() { return {LOWEST, 0}; }
};

__device__ inline Online combine(Online a, Online b) {
    const float max = fmaxf(a.max, b.max);
    return {max, a.sum * fast_exp(a.max - max) + b.sum * fast_exp(b.max - max)};
}
// ANCHOR_END: online

// ANCHOR: forward
template <typename T, bool LOG>
struct Forward {
    using Element = T;
    using Partial = Online;
    static constexpr int INPUTS = 1;
    const T* inputs[INPUTS];  // x
    T* output;                // y

    template <int N>
    __device__ static Online accumulate(Online before, const Vec<N> (&vecs)[INPUTS]) {
        const auto& [x] = vecs;
        float max = before.max, sum = 0;
        for (int i = 0; i < N; ++i) max = fmaxf(max, x.item[i]);
        for (int i = 0; i < N; ++i) sum += fast_exp(x.item[i] - max);
        return {max, before.sum * fast_exp(before.max - max) + sum};
    }

    template <int N>
    __device__ static Vec<N> finish(Online row, const Vec<N> (&vecs)[INPUTS]) {
        const auto& [x] = vecs;
        Vec<N> y;
        for (int i = 0; i < N; ++i)
            y.item[i] = LOG ? (x.item[i] - row.max) - logf(row.sum)
                            : fast_exp(x.item[i] - row.max) * fast_reciprocal(row.sum);
        return y;
    }
};
// ANCHOR_END: forward

// ANCHOR: gradient
// The backward pass adds up one term for each element of the row, and then needs only that total.
template <bool LOG>
__device__ float term(float y, float dy) {
    return LOG ? dy : y * dy;
}

template <bool LOG>
__device__ float gradient(float y, float dy, float total) {
    return LOG ? dy - fast_exp(y) * total : y * (dy - total);
}
// ANCHOR_END: gradient

template <typename T, bool LOG>
struct Backward {
    using Element = T;
    using Partial = Sum;
    static constexpr int INPUTS = 2;
    const T* inputs[INPUTS];  // y and dy
    T* output;                // dx

    template <int N>
    __device__ static Sum accumulate(Sum before, const Vec<N> (&vecs)[INPUTS]) {
        const auto& [y, dy] = vecs;
        float sum = 0;
        for (int i = 0; i < N; ++i) sum += term<LOG>(y.item[i], dy.item[i]);
        return {before.value + sum};
    }

    template <int N>
    __device__ static Vec<N> finish(Sum row, const Vec<N> (&vecs)[INPUTS]) {
        const auto& [y, dy] = vecs;
        Vec<N> dx;
        for (int i = 0; i < N; ++i) dx.item[i] = gradient<LOG>(y.item[i], dy.item[i], row.value);
        return dx;
    }
};
