// An element's part of the loss, and its gradient by the logit over the temperature, for the
// kernels that take any beta. There is a formula for a mixture, which is step 5's, and one for each
// end. Logs are to base 2.
#pragma once
#include "../day71/kl.cuh"
#include "../day71/mixture.cuh"

struct LogitsMixture {
    __device__ static Divergences terms(float log_q, float log_p, float beta) {
        return Mixture(log_p - log_q, beta).excesses() * fast_exp2(max_or_nan(log_q, log_p));
    }
    __device__ static float loss(Divergences row, float beta) { return row.loss(beta); }
    __device__ static float gradient(float log_q, float log_p, Divergences row, float beta,
                                     float scale) {
        // Past this the ratio would overflow, but then q is as good as 0.
        const float p_over_q = fast_exp2(fminf(log_p - log_q, 127));
        const float log_q_over_m = -fast_log2(beta * p_over_q + (1 - beta));
        const float factor = scale * (1 - beta);
        return fast_exp2(log_q) * (log_q_over_m * (factor * LN_2) - factor * row.of_student);
    }
};

// One element of KL(p || q), as p ln(p / q) - p + q, given x = log2(p / q). With y = x ln 2, its
// series is p y^2 (1/2 - y/6 + y^2/24 ...). That reaches further than step 4's, as it must, since p
// and q are both rounded.
__device__ inline float divergence(float q, float p, float x) {
    constexpr float L2 = LN_2 * LN_2, L3 = L2 * LN_2, L4 = L2 * L2, L5 = L2 * L3, L6 = L3 * L3;
    const float series = L2 / 2 + x * (-L3 / 6 + x * (L4 / 24 + x * (-L5 / 120 + x * (L6 / 720))));
    const float part = fabsf(x) < 0.5f ? p * x * x * series : p * (x * LN_2 - 1) + q;
    return p == 0 ? q : part;  // even against an infinite log
}

struct LogitsForwardKl {
    __device__ static Divergences terms(float log_q, float log_p, float) {
        return {0, divergence(fast_exp2(log_q), fast_exp2(log_p), log_p - log_q)};
    }
    __device__ static float loss(Divergences row, float) { return row.of_teacher; }
    __device__ static float gradient(float log_q, float log_p, Divergences, float, float scale) {
        return scale * (fast_exp2(log_q) - fast_exp2(log_p));
    }
};

struct LogitsReverseKl {
    __device__ static Divergences terms(float log_q, float log_p, float) {
        return {divergence(fast_exp2(log_p), fast_exp2(log_q), log_q - log_p), 0};
    }
    __device__ static float loss(Divergences row, float) { return row.of_student; }
    __device__ static float gradient(float log_q, float log_p, Divergences row, float,
                                     float scale) {
        return scale * weigh(fast_exp2(log_q), (log_q - log_p) * LN_2 - row.of_student);
    }
};
