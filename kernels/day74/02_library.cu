// Step 2: leave the three products to cuBLAS, and the loss to day 72's formulas and thread groups.
// A thread owns a token in the kernels that join them up, and a thread group a row of logits.
// Traffic: the logits are written and read once in f32. Their gradient, in the inputs' type, is
// written once and read twice.
#include "../day72/06_any_length.cu"

constexpr int BLOCK = 256;

// ANCHOR: rows
// Which token each row of the logits belongs to. The next two steps have other answers.
struct EveryToken {
    i64 rows;
    __device__ i64 operator[](i64 row) const { return row; }
};

// Gives each row its label, or -1 for none, and what its gradient is multiplied by.
template <typename Tokens>
__global__ void label_rows(Batch batch, Tokens tokens, int* labels, float* factors) {
    const i64 row = blockIdx.x * i64(BLOCK) + threadIdx.x;
    if (row >= tokens.rows) return;
    const Row token = batch.row(tokens[row]);
    labels[row] = token.is_live ? token.label : -1;
    factors[row] = token.scale;
}

template <typename Tokens>
__global__ void report_losses(Batch batch, Tokens tokens, const float* losses) {
    const i64 row = blockIdx.x * i64(BLOCK) + threadIdx.x;
    if (row < tokens.rows) batch.report(batch.row(tokens[row]), tokens[row], losses[row]);
}
// ANCHOR_END: rows

// Adds the bias, if there is one, to a thread's fragment of the products as it goes over them.
template <typename Fragment>
struct Biased {
    const Fragment& products;
    const float* bias;

    __device__ Biased(const Fragment& products, const float* bias, const RowChunk& chunk)
        : products(products), bias(bias ? bias + chunk.column : nullptr) {}

    template <typename Visit>
    __device__ void for_each(Visit visit) const {
        products.for_each([&](int i, const auto& vecs) {
            auto logits = vecs[0];
            if (bias)
                for (int e = 0; e < length_of(logits); ++e) logits.item[e] += bias[i + e];
            visit(i, &logits);
        });
    }
};

// ANCHOR: range
// The largest power of two in f16.
constexpr float F16_TOP = 32768;

// Writes a chunk of a row of dlogits. If there is an `owed`, the row is scaled to fill the range of
// f16, and `owed` gets what it must still be multiplied by.
template <typename RowLoader, typename T, typename Formula, typename Logits, typename Partial>
__device__ void store_gradient(const Formula& formula, RowChunk chunk, const Logits& logits,
                               Partial whole, Rows<T> dlogits, float* owed) {
    if (owed) {
        const Slope slope = formula.slope(whole, 1);
        const float others = fabsf(slope.factor) * fminf(whole.others, 1) + fabsf(slope.shift);
        const float unit = fmaxf(fmaxf(others, fabsf(slope.of_label)), 1e-30f) / F16_TOP;
        if (RowLoader::leads(chunk) && chunk.column == 0)
            owed[chunk.row.number] = chunk.row.is_live ? chunk.row.scale * unit : 0;
        chunk.row.scale = fast_reciprocal(unit);
    }
    RowLoader::store(chunk, dlogits, logits, gradients(formula, chunk, whole));
}
// ANCHOR_END: range

// ANCHOR: loss
// Day 72's kernel, but that it reads f32 and writes T.
template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    loss_of_rows(Rows<const float> products, const float* bias, Batch batch, Formula formula,
                 Rows<T> dlogits, float* owed) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, products);
    RowLoader::assemble();
    if (dlogits.first) RowLoader::prefetch(batch, products);

    const Biased logits(fragment, bias, chunk);
    const auto whole = RowLoader::reduce_once(accumulate_fragment(formula, chunk, logits));
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, formula.loss(whole));
    if (dlogits.first) store_gradient<RowLoader>(formula, chunk, logits, whole, dlogits, owed);
}
// ANCHOR_END: loss

// The same for rows that do not fit on chip. Day 72's `find_losses` comes between these two.
template <typename Formula, typename RowLoader>
__global__ void summarise_logits(Rows<const float> products, const float* bias, Batch batch,
                                 Formula formula, Chunking chunking,
                                 typename Formula::Partial* of_chunk) {
    const RowChunk chunk = chunking.chunk(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, products);
    const auto mine =
        RowLoader::reduce_once(accumulate_fragment(formula, chunk, Biased(fragment, bias, chunk)));
    if (RowLoader::leads(chunk)) of_chunk[RowLoader::number()] = mine;
}

template <typename T, typename Formula, typename RowLoader>
__global__ void find_dlogits(Rows<const float> products, const float* bias, Batch batch,
                             Formula formula, Chunking chunking,
                             const typename Formula::Partial* partials, Rows<T> dlogits,
                             float* owed) {
    const RowChunk chunk = chunking.chunk(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, products);
    const Biased logits(fragment, bias, chunk);
    store_gradient<RowLoader>(formula, chunk, logits, of_row(partials, chunk.row), dlogits, owed);
}
