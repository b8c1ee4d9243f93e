// Step 1: the definition, a kernel at a time: softmax, the log of the label's, and the gradient.
// In the first and the last, a block owns a row. In the second, a thread does.
// Traffic: two reads and one write, and an f32 matrix of probabilities written and read back.
#include "../common/batch.cuh"
#include "../common/softmax.cuh"

constexpr int BLOCK = 512;

// ANCHOR: kernels
// `p` is [rows, columns].
template <typename T>
__global__ void softmax(Rows<const T> logits, float* p, Batch batch) {
    const Row row = batch.row(blockIdx.x);
    if (!row.is_live) return;
    const T* z = logits[row.number];

    Online whole = Online::empty();
    for (i64 i = threadIdx.x; i < batch.columns; i += BLOCK)
        whole = combine(whole, {float(z[i]), 1});
    whole = block_reduce_once<BLOCK>(whole);
    for (i64 i = threadIdx.x; i < batch.columns; i += BLOCK)
        p[row.number * batch.columns + i] = fast_exp(float(z[i]) - whole.max) / whole.sum;
}

__global__ void pick_and_log(const float* p, Batch batch) {
    const Row row = batch.row(blockIdx.x * i64(BLOCK) + threadIdx.x);
    const float picked = row.is_live ? p[row.number * batch.columns + row.label] : 1;
    if (row.exists) batch.report(row, row.number, -logf(picked));
}

template <typename T>
__global__ void gradient(const float* p, Rows<T> dlogits, Batch batch) {
    const Row row = batch.row(blockIdx.x);
    p += row.number * batch.columns;
    for (i64 i = threadIdx.x; i < batch.columns; i += BLOCK)
        dlogits[row.number][i] =
            T(row.is_live ? row.scale * (p[i] - (i == row.label)) : row.filler);
}
// ANCHOR_END: kernels
