// Step 5: make each option a layer around the formula, which is not compiled unless it is on.
// The host names the layers, as in Capped<Smoothed<Options>>. Who owns what is as in step 4.
// Traffic: one read and one write.
#include "../day72/layers.cuh"
#include "../day72/passes.cuh"

// ANCHOR: options
// The innermost layer has the numbers, and uses none.
struct Options : Plain {
    float smoothing, softcap, z_loss;
};

// A layer replaces only the functions that it changes, and calls those of the layer within.
// This one changes a few numbers a row, and nothing for each element.
template <typename Inner>
struct WithZLoss : Inner {
    __device__ float loss(typename Inner::Partial row) const {
        const float lse = row.max + row.log_sum();
        return Inner::loss(row) + this->z_loss * lse * lse;
    }

    __device__ Slope slope(typename Inner::Partial row, float scale) const {
        Slope slope = Inner::slope(row, scale);
        const float more = 2 * this->z_loss * (row.max + row.log_sum()) * slope.factor;
        slope.factor += more;
        slope.of_label += more * row.own();
        return slope;
    }
};

// Step 4's kernel, with the formula as a parameter.
template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    with_options(Rows<const T> logits, Rows<T> dlogits, Batch batch, Formula formula) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, logits);
    RowLoader::assemble();
    if (dlogits.first) RowLoader::prefetch(batch, logits);

    const int label = label_in(chunk);
    auto mine = Formula::Partial::empty();
    fragment.for_each(
        [&](int column, const auto& z) { mine = formula.accumulate(mine, z[0], label - column); });
    const auto whole = RowLoader::reduce_once(mine);
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, formula.loss(whole));
    if (!dlogits.first) return;

    const Slope slope = formula.slope(whole, chunk.row.scale);
    RowLoader::store(chunk, dlogits, fragment, [&](int column, const auto& z) {
        return formula.gradient(slope, z[0], label - column);
    });
}
// ANCHOR_END: options
