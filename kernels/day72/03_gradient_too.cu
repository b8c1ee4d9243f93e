// Step 3: write the gradient in the same kernel, while the row may still be in the L2 cache.
// A block owns a row, as in step 2.
// Traffic: two reads and one write, as far as the kernel can tell.
#include "../common/batch.cuh"
#include "../common/softmax.cuh"

constexpr int BLOCK = 512;

// ANCHOR: kernel
template <typename T>
__global__ void loss_and_gradient(Rows<const T> logits, Rows<T> dlogits, Batch batch) {
    const Row row = batch.row(blockIdx.x);
    const T* z = logits[row.number];

    const i64 length = row.is_live ? batch.columns : 0;
    const float picked = row.is_live ? float(z[row.label]) : 0;
    Online whole = Online::empty();
    for (i64 i = threadIdx.x; i < length; i += BLOCK) whole = combine(whole, {float(z[i]), 1});
    whole = block_reduce_once<BLOCK>(whole);
    // In this order: max + log(sum) would round the log away beside a large maximum.
    if (threadIdx.x == 0) batch.report(row, row.number, (whole.max - picked) + logf(whole.sum));
    if (!dlogits.first) return;

    // The reduction's barrier came after every read above, so `dlogits` may be `logits`.
    T* dz = dlogits[row.number];
    const float inverse_sum = 1 / whole.sum;
    for (i64 i = threadIdx.x; i < batch.columns; i += BLOCK) {
        const float p = row.is_live ? fast_exp(float(z[i]) - whole.max) * inverse_sum : 0;
        dz[i] = T(row.is_live ? row.scale * (p - (i == row.label)) : row.filler);
    }
}
// ANCHOR_END: kernel
