// Step 3: no token's loss needs another's logits, so take the tokens a chunk at a time.
// A thread owns a row of the chunk. The chunks take turns in one workspace, so these kernels go
// between a row's place in that, which every chunk uses again, and its token's place in the batch.
// Traffic: as in step 2, and each chunk reads the weight twice and adds to dweight.
#include "../day74/rows.cuh"

// ANCHOR: chunk
// The host's loop, in which nothing is ever [tokens, classes]:
//
//   for (first = 0; first < tokens; first += rows) {
//       label_rows(rows, first)                            labels, factors: [rows]
//       logits = x[first : first + rows] · weightᵀ         [rows, classes], by cuBLAS
//       losses, dlogits = loss_of_rows(logits, labels)     step 2's kernel
//       report_losses(rows, first)
//       dweight += dlogitsᵀ · x[first : first + rows]      beta is 1, but 0 the first time
//       dx[first : first + rows] = dlogits · weight
//   }

// Into the workspace. The mean is over the live tokens of the whole batch, which were counted
// before the loop, so a chunk's gradients are final as soon as they are found.
__global__ void label_rows(Batch batch, i64 rows, i64 first, int* labels, float* factors) {
    const i64 row = blockIdx.x * i64(BLOCK) + threadIdx.x;
    if (row >= rows) return;
    const Row token = batch.row(first + row);
    labels[row] = token.is_live ? token.label : -1;
    factors[row] = token.scale;  // the upstream gradient, over that count for a mean
}

// And out of it, before the next chunk overwrites them. The batch's losses are added up at the end.
__global__ void report_losses(Batch batch, i64 rows, i64 first, const float* losses) {
    const i64 row = blockIdx.x * i64(BLOCK) + threadIdx.x;
    if (row < rows) batch.report(batch.row(first + row), first + row, losses[row]);
}
// ANCHOR_END: chunk
