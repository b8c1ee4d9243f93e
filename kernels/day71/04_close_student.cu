// Step 4: keep the loss accurate as it goes to 0, by adding up only terms that are never negative.
// The kernel, and who owns what, are step 3's. Only the formula is new.
// Traffic: one read of each input and one write.
#include "../day71/03_fewer_exponentials.cu"

// ANCHOR: excess
// p ln(p / m) - p + m, given x = log2(p / m). With y = x ln 2, it is m (y e^y - e^y + 1), which for
// a small y is far less than its parts. There its series takes over: m y^2 (1/2 + y/3 + y^2/8 ...).
__device__ inline float excess(float p, float m, float x) {
    constexpr float L2 = LN_2 * LN_2, L3 = L2 * LN_2, L4 = L2 * L2, L5 = L2 * L3, L6 = L3 * L3;
    const float series = L2 / 2 + x * (L3 / 3 + x * (L4 / 8 + x * (L5 / 30 + x * (L6 / 144))));
    return fabsf(x) < 0.35f ? m * x * x * series : p * (x * LN_2 - 1) + m;
}
// ANCHOR_END: excess

// ANCHOR: mixture
// KL(q || m) and KL(p || m), or an element's part of them.
struct Divergences {
    float of_student, of_teacher;
    __device__ static Divergences empty() { return {0, 0}; }
};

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
        return by_side(excess(1, m, log_larger_over_m), excess(smaller, m, log_smaller_over_m));
    }
};
// ANCHOR_END: mixture

// ANCHOR: formula
struct CloseMixture {
    __device__ static Terms terms(float log_q, float log_p, float beta) {
        const float larger = fast_exp(max_or_nan(log_q, log_p));
        const Mixture it((log_p - log_q) * LOG2_E, beta);
        const Divergences parts = it.excesses();
        const float q = it.teacher_is_larger ? it.smaller * larger : larger;
        return {larger * (beta * parts.of_teacher + (1 - beta) * parts.of_student),
                q * it.log_q_over_m() * ((1 - beta) * LN_2)};
    }
};
// ANCHOR_END: formula

// ANCHOR: forgive
// At the two ends, inputs that do not quite sum to 1 can make the loss negative. One thread runs
// this on the total.
__global__ void forgive_rounding(float* loss, float rounding) {
    if (-rounding < *loss && *loss < 0) *loss = 0;
}
// ANCHOR_END: forgive
