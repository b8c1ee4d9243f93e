// Step 5 for `best`, which does its first pass while the labels are being counted.
// Who owns what is as in that step, or with `ShortRows` a thread owns a whole row.
// Traffic: one read and one write.
#include "../common/short_rows.cuh"
#include "../day72/options.cuh"
#include "../day72/passes.cuh"
#include "../day72/uncounted.cuh"

template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    beside_the_count(Rows<const T> logits, Rows<T> dlogits, Batch batch, Formula formula) {
    // ANCHOR: early
    RowChunk chunk = whole_row(uncounted(batch), RowLoader::number());
    const auto fragment = RowLoader::load(chunk, logits);
    RowLoader::assemble();
    if (dlogits.first) RowLoader::prefetch(uncounted(batch), logits);
    const auto mine = accumulate_fragment(formula, chunk, fragment);

    chunk.row = once_counted(batch, chunk.row.number);
    // ANCHOR_END: early
    const auto whole = RowLoader::reduce_once(mine);
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, formula.loss(whole));
    if (dlogits.first) RowLoader::store(chunk, dlogits, fragment, gradients(formula, chunk, whole));
}
