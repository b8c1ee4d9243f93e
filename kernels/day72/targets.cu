// Steps 5 and 6 when every class has a target of its own.
// Who owns what is as in those steps.
// Traffic: theirs, and the probabilities in each pass. In step 5 the second comes from L2.
#include "../day72/06_any_length.cu"
#include "../day72/targets.cuh"

template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    with_options(Rows<const T> logits, Rows<T> dlogits, Batch batch, Formula formula) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, logits);
    RowLoader::assemble();
    if (dlogits.first) RowLoader::prefetch(batch, logits);

    const auto whole = RowLoader::reduce_once(accumulate_fragment(formula, chunk, fragment));
    if (RowLoader::leads(chunk)) batch.report(chunk.row, chunk.row.number, formula.loss(whole));
    if (dlogits.first) RowLoader::store(chunk, dlogits, fragment, gradients(formula, chunk, whole));
}
