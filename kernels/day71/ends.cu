// Step 5 at the two ends, beta = 0 and 1, where there is no mixture.
// Who owns what is as in that step.
// Traffic: one read of each input and one write.
#include "../day71/passes.cuh"

template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    at_an_end(Rows<const T> student, Rows<const T> teacher, Rows<T> dstudent, Batch batch,
              float beta, float inverse_temperature) {
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    RowLoader::assemble();

    const LogSoftmaxes logs(RowLoader::reduce_once(normalisers_of(fragment, inverse_temperature)));
    OfLogits<Formula> formula{logs, beta};
    fragment.for_each([&](int, const auto& vecs) { formula.add(vecs); });
    const Divergences whole = RowLoader::reduce_once(formula.added());
    if (RowLoader::leads(chunk))
        batch.report(chunk.row, chunk.row.number, Formula::loss(whole, beta));
    if (dstudent.first)
        RowLoader::store(chunk, dstudent, fragment, formula.gradients(whole, chunk.row.scale));
}
