// The loss and the gradient from logits, for the kernels that take any beta. There is a formula for
// a mixture, which is step 5's, and one for each end.
#pragma once
#include "../day71/kl.cuh"
#include "../day71/mixture.cuh"

// Of an element, the gradient needs q and one more number, its note. `add` gives the note as it
// adds the element to `sums`, and `note` gives it alone. The gradient is by the logit over the
// temperature.
struct LogitsMixture {
    __device__ static float add(Divergences& sums, float log_q, float log_p, float beta) {
        const float larger = fast_exp2(max_or_nan(log_q, log_p));
        const Mixture it(log_p - log_q, beta);
        sums = combine(sums, it.excesses() * larger);
        return it.log_q_over_m();
    }

    __device__ static float note(float log_q, float log_p, float beta) {
        // Past this the ratio would overflow, but then q is as good as 0.
        return -fast_log2(beta * fast_exp2(fminf(log_p - log_q, 127)) + (1 - beta));
    }

    __device__ static float loss(Divergences row, float beta) { return row.loss(beta); }

    __device__ static float gradient(float q, float log_q_over_m, Divergences row, float beta,
                                     float scale) {
        const float factor = scale * (1 - beta);
        return q * (log_q_over_m * (factor * LN_2) - factor * row.of_student);
    }
};

// One element of KL(p || q).
__device__ inline float divergence(float log_q, float log_p) {
    const float x = fmaxf(log_p - log_q, -200), smaller = fast_exp2(-fabsf(x));
    const float part = excess(x > 0 ? 1 : smaller, x > 0 ? smaller : 1, x);
    return weigh(fast_exp2(max_or_nan(log_q, log_p)), part);
}

struct LogitsForwardKl {
    __device__ static float add(Divergences& sums, float log_q, float log_p, float beta) {
        sums.of_teacher += divergence(log_q, log_p);
        return note(log_q, log_p, beta);
    }
    __device__ static float note(float, float log_p, float) { return fast_exp2(log_p); }
    __device__ static float loss(Divergences row, float) { return row.of_teacher; }
    __device__ static float gradient(float q, float p, Divergences, float, float scale) {
        return scale * (q - p);
    }
};

struct LogitsReverseKl {
    __device__ static float add(Divergences& sums, float log_q, float log_p, float beta) {
        sums.of_student += divergence(log_p, log_q);
        return note(log_q, log_p, beta);
    }
    __device__ static float note(float log_q, float log_p, float) { return log_q - log_p; }
    __device__ static float loss(Divergences row, float) { return row.of_student; }
    __device__ static float gradient(float q, float log_q_over_p, Divergences row, float,
                                     float scale) {
        return scale * weigh(q, log_q_over_p * LN_2 - row.of_student);
    }
};
