// Step 2: leave the three products to cuBLAS, and the loss to day 72. These kernels join them up.
// A thread owns a token, or a pack of logits for the bias.
// Traffic: the logits, in the inputs' type, are written twice and read three times.
#include "../common/batch.cuh"
#include "../common/pack.cuh"

constexpr int BLOCK = 256;

// ANCHOR: rows
// Which token each row of the logits belongs to. The next two steps have other answers.
struct EveryToken {
    i64 rows;
    __device__ i64 operator[](i64 row) const { return row; }
};

// Gives day 72 each row's label, or -1 for none, and what its gradient is multiplied by.
template <typename Tokens>
__global__ void label_rows(Batch batch, Tokens tokens, const float* unit, int* labels,
                           float* factors) {
    const i64 row = blockIdx.x * i64(BLOCK) + threadIdx.x;
    if (row >= tokens.rows) return;
    const Row token = batch.row(tokens[row]);
    labels[row] = token.is_live ? token.label : -1;
    factors[row] = unit ? token.scale / *unit : token.scale;
}

template <typename Tokens>
__global__ void report_losses(Batch batch, Tokens tokens, const float* losses) {
    const i64 row = blockIdx.x * i64(BLOCK) + threadIdx.x;
    if (row < tokens.rows) batch.report(batch.row(tokens[row]), tokens[row], losses[row]);
}
// ANCHOR_END: rows

// ANCHOR: unit
// A probability over thousands of tokens is too small for f16. So dlogits is stored in a unit that
// brings the largest factor up to `top`, and the products multiply by that unit in f32.
__global__ void find_unit(Batch batch, float top, float* unit) {
    Max mine{0};
    for (i64 token = threadIdx.x; token < batch.rows; token += BLOCK) {
        const Row row = batch.row(token);
        if (row.is_live) mine = merge(mine, {fabsf(row.scale)});
    }
    const float largest = block_merge_once<BLOCK>(mine).value;
    if (threadIdx.x == 0) *unit = fmaxf(largest / top, 1e-37f);
}
// ANCHOR_END: unit

// The first product adds to what this writes. A block takes the same packs of several rows.
template <typename T, int N>
__global__ void start_from_bias(const float* bias, i64 classes, Rows<T> logits, i64 rows) {
    const i64 first = (blockIdx.x * i64(BLOCK) + threadIdx.x) * N;
    if (first >= logits.stride) return;
    Pack<N> pack;
    for (int i = 0; i < N; ++i) pack.item[i] = first + i < classes ? bias[first + i] : 0;
    for (i64 row = blockIdx.y; row < rows; row += gridDim.y) store_pack(logits[row] + first, pack);
}
