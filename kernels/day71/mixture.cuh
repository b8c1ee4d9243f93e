// Step 4's terms that cannot cancel, for the steps that take logits.
#pragma once
#include "../day71/logarithm.cuh"

// p ln(p / m) - p + m, given x = log2(p / m). For a small x it is p x^2 times a series. The sign of
// x is known, so a cubic that is fitted to that side is good to 1e-7, with a term fewer than
// step 4.
template <bool IS_LARGER>
__device__ float excess(float p, float m, float x) {
    const float series =
        IS_LARGER ? 0.24022649f + x * (-0.055502566f + x * (0.009595957f - x * 0.0012304905f))
                  : 0.24022649f + x * (-0.055505877f + x * (0.009593011f - x * 0.0014465085f));
    return fabsf(x) < 0.35f ? p * x * x * series : p * (x * LN_2 - 1) + m;
}

// KL(q || m) and KL(p || m), or an element's part of them.
struct Divergences {
    float of_student, of_teacher;
    __device__ static Divergences empty() { return {0, 0}; }

    __device__ Divergences operator*(float by) const { return {of_student * by, of_teacher * by}; }
    __device__ float loss(float beta) const { return beta * of_teacher + (1 - beta) * of_student; }
};

// ANCHOR: mixture
// An element's mixture, with the larger of its two probabilities taken as 1. That brings the logs
// near 0, where an f32 is finest. They are to base 2, as the GPU's instructions are.
struct Mixture {
    bool teacher_is_larger;
    float smaller, m;
    float log_larger_over_m, log_smaller_over_m;

    __device__ Mixture(float log_p_over_q, float beta) : teacher_is_larger(log_p_over_q > 0) {
        // So far apart, the smaller is 0 anyway. This also takes care of infinities.
        const float gap = fminf(fabsf(log_p_over_q), 200);
        smaller = fast_exp2(-gap);
        m = teacher_is_larger ? beta + (1 - beta) * smaller : beta * smaller + (1 - beta);
        log_larger_over_m = -fast_log2(m);
        log_smaller_over_m = log_larger_over_m - gap;
    }

    __device__ float log_q_over_m() const {
        return teacher_is_larger ? log_smaller_over_m : log_larger_over_m;
    }

    __device__ Divergences by_side(float of_larger, float of_smaller) const {
        return {teacher_is_larger ? of_smaller : of_larger,
                teacher_is_larger ? of_larger : of_smaller};
    }

    __device__ Divergences excesses() const {
        return by_side(excess<true>(1, m, log_larger_over_m),
                       excess<false>(smaller, m, log_smaller_over_m));
    }
};
// ANCHOR_END: mixture

__device__ inline Divergences combine(Divergences a, Divergences b) {
    return {a.of_student + b.of_student, a.of_teacher + b.of_teacher};
}
