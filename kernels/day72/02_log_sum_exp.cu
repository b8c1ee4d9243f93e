// Step 2: the loss needs no probabilities, only the row's maximum and sum, which one read gives.
// A block owns a row. It keeps those two numbers for the kernel that writes the gradient.
// Traffic: one read for the loss, and one read and one write for the gradient.
#include "../common/batch.cuh"
#include "../common/softmax.cuh"

constexpr int BLOCK = 512;

// ANCHOR: loss
template <typename T>
__global__ void loss(Rows<const T> logits, Online* of_row, Batch batch) {
    const Row row = batch.row(blockIdx.x);
    const T* z = logits[row.number];

    const i64 length = row.is_live ? batch.columns : 0;
    const float picked = row.is_live ? float(z[row.label]) : 0;
    Online whole = Online::empty();
    for (i64 i = threadIdx.x; i < length; i += BLOCK) whole = combine(whole, {float(z[i]), 1});
    whole = block_reduce_once<BLOCK>(whole);
    // In this order: max + log(sum) would round the log away beside a large maximum.
    if (threadIdx.x == 0) batch.report(row, row.number, (whole.max - picked) + logf(whole.sum));
    if (threadIdx.x == 0) of_row[row.number] = whole;
}
// ANCHOR_END: loss

// ANCHOR: gradient
template <typename T>
__global__ void gradient(Rows<const T> logits, Rows<T> dlogits, const Online* of_row, Batch batch) {
    const Row row = batch.row(blockIdx.x);
    const T* z = logits[row.number];
    const Online whole = of_row[row.number];

    T* dz = dlogits[row.number];
    const float inverse_sum = 1 / whole.sum;
    for (i64 i = threadIdx.x; i < batch.columns; i += BLOCK) {
        const float p = row.is_live ? fast_exp(float(z[i]) - whole.max) * inverse_sum : 0;
        dz[i] = T(row.is_live ? row.scale * (p - (i == row.label)) : row.filler);
    }
}
// ANCHOR_END: gradient
