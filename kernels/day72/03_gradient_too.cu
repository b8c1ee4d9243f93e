// Step 3: write the gradient in the same kernel, while the row may still be in the L2 cache.
// A block owns a row, as in step 2.
// Traffic: two reads and one write, as far as the kernel can tell.
#include "../day72/02_log_sum_exp.cu"

// ANCHOR: kernel
template <typename T>
__global__ void loss_and_gradient(Rows<const T> logits, Rows<T> dlogits, Batch batch) {
    const Row row = batch.row(blockIdx.x);
    // This has a barrier after its last read, so `dlogits` may be `logits`.
    const Online whole = find_loss(logits[row.number], row, batch);
    if (dlogits.first)
        find_gradient(logits[row.number], dlogits[row.number], row, batch.columns, whole);
}
// ANCHOR_END: kernel
