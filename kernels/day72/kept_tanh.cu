// Step 5 under a softcap, for `best`: each logit's tanh is found once, and kept in its place.
// Who owns what is as in that step, but a row takes as much room as one of f32.
// Traffic: one read and one write.
#include "../common/kept.cuh"
#include "../day72/options.cuh"
#include "../day72/passes.cuh"
#include "../day72/uncounted.cuh"

// The softcap is written out here, so `formula` has only the layers within it.
template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    with_kept_tanh(Rows<const T> logits, Rows<T> dlogits, Batch batch, Formula formula) {
    RowChunk chunk = whole_row(uncounted(batch), RowLoader::number());
    const auto fragment = RowLoader::load(chunk, logits);
    RowLoader::assemble();

    const auto capped = [&](auto tanh) {
        for (float& item : tanh.item) item *= formula.softcap;
        return tanh;
    };

    // ANCHOR: keep
    const int label = label_in(chunk);
    auto mine = Formula::Partial::empty();
    Kept kept(fragment, chunk.length);
    kept.fill([&](int column, const auto& vecs) {
        auto tanh = vecs[0];
        for (float& item : tanh.item) item *= fast_reciprocal(formula.softcap);
        tanh = tanh_of_each(tanh);
        mine = formula.accumulate(mine, capped(tanh), label - column);
        return tanh;
    });
    chunk.row = once_counted(batch, chunk.row.number);
    const auto whole = RowLoader::reduce_once(mine);
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, formula.loss(whole));

    const Slope slope = formula.slope(whole, chunk.row.scale);
    RowLoader::store(chunk, dlogits, kept, [&](int column, const auto& vecs) {
        const auto& [tanh] = vecs;
        auto dz = formula.gradient(slope, capped(tanh), label - column);
        for (int i = 0; i < length_of(dz); ++i) dz.item[i] *= 1 - tanh.item[i] * tanh.item[i];
        return dz;
    });
    // ANCHOR_END: keep
}
