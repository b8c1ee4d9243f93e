// Step 1: the formula as it is written, with a loss and a gradient for every element.
// A block owns a row, and thread t its columns t, t + BLOCK, ... The host adds up the matrix of
// losses with a tree of launches, and a last kernel scales the gradient.
// Traffic: one read of each input and one write, and two f32 matrices written and read back.
#include "../common/batch.cuh"

constexpr int BLOCK = 512;

// ANCHOR: formula
// One element's part of the loss, and the gradient by its log q.
struct Terms {
    float loss, gradient;
};

__device__ inline Terms textbook(float log_q, float log_p, float beta) {
    const float q = expf(log_q), p = expf(log_p);
    if (beta == 0) return {p * (log_p - log_q), -p};
    if (beta == 1) return {q * (log_q - log_p), q * (log_q - log_p + 1)};
    // As in softmax, take out the larger, or the mixture could underflow.
    const float top = fmaxf(log_q, log_p);
    const float log_m = top + logf(beta * expf(log_p - top) + (1 - beta) * expf(log_q - top));
    const float gradient = (1 - beta) * q * (log_q - log_m);
    return {beta * p * (log_p - log_m) + gradient, gradient};
}
// ANCHOR_END: formula

// ANCHOR: kernels
// `batch.losses` and `unscaled` are [rows, columns].
template <typename T>
__global__ void every_element(Rows<const T> student, Rows<const T> teacher, float* unscaled,
                              Batch batch, float beta) {
    const Row row = batch.row(blockIdx.x);
    const T *log_q = student[row.number], *log_p = teacher[row.number];
    for (i64 i = threadIdx.x; i < batch.columns; i += BLOCK) {
        const Terms terms =
            row.is_live ? textbook(float(log_q[i]), float(log_p[i]), beta) : Terms{};
        batch.report(row, row.number * batch.columns + i, terms.loss);
        unscaled[row.number * batch.columns + i] = terms.gradient;
    }
}

template <typename T>
__global__ void scale_gradient(const float* unscaled, Rows<T> dstudent, Batch batch) {
    const Row row = batch.row(blockIdx.x);
    unscaled += row.number * batch.columns;
    for (i64 i = threadIdx.x; i < batch.columns; i += BLOCK)
        dstudent[row.number][i] = T(row.is_live ? row.scale * unscaled[i] : row.filler);
}
// ANCHOR_END: kernels
