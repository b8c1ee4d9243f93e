// Step 2: leave the three products to cuBLAS, and the loss to day 72's formulas and thread groups.
// A thread owns a token in the kernels that join them up, and a thread group a row of logits.
// Traffic: the logits are written and read once in f32. Their gradient, in the inputs' type, is
// written once and read twice.
#include "../day72/targets.cuh"
#include "../day74/labels.cuh"

// Which token each row of the logits belongs to. Step 4 has another answer.
struct EveryToken {
    i64 rows;
    __device__ i64 operator[](i64 row) const { return row; }
};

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

// No less than the largest element of a row's gradient.
__device__ inline float largest_gradient(const Slope& slope, const Tally& whole) {
    const float others = fabsf(slope.factor) * fminf(whole.others, 1) + fabsf(slope.shift);
    return fmaxf(others, fabsf(slope.of_label));
}

__device__ inline float largest_gradient(const Slope& slope, const SoftTally& whole) {
    return fabsf(slope.factor) + fabsf(slope.of_label * whole.mass);
}

// ANCHOR: range
// Writes a chunk of a row of dlogits. If there is an `owed`, the row is scaled to fill the range of
// f16, and `owed` gets what it must still be multiplied by.
template <typename RowLoader, typename T, typename Formula, typename Logits, typename Partial>
__device__ void store_gradient(const Formula& formula, RowChunk chunk, const Logits& logits,
                               Partial whole, Rows<T> dlogits, float* owed) {
    if (owed) {
        const Slope slope = formula.slope(whole, 1);
        const float unit = fmaxf(largest_gradient(slope, whole), 1e-30f) / F16_TOP;
        if (RowLoader::leads(chunk) && chunk.column == 0)
            owed[chunk.row.number] = chunk.row.is_live ? chunk.row.scale * unit : 0;
        chunk.row.scale = fast_reciprocal(unit);
    }
    RowLoader::store(chunk, dlogits, logits, gradients(formula, chunk, whole));
}
// ANCHOR_END: range

// ANCHOR: loss
// Day 72's kernel, but that it reads f32 and writes T. It runs between the products:
//
//   products = x · weightᵀ              [tokens, classes], by cuBLAS
//   losses, dlogits = loss_of_rows(products, labels)
//   dweight = dlogitsᵀ · x              by cuBLAS
//   dx = dlogits · weight               by cuBLAS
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
