// Step 7: take logits whose rows do not fit on chip, with a launch for each of step 5's passes.
// A thread group owns a chunk of a row. Between passes, a block combines a row's partial results.
// Traffic: three reads of each input and one write, for rows of any length on any GPU.
#include "../day71/passes.cuh"

// ANCHOR: kernels
template <typename T, typename RowLoader>
__global__ void find_normalisers(Rows<const T> student, Rows<const T> teacher, Batch batch,
                                 Chunking chunking, Normalisers* of_chunk,
                                 float inverse_temperature) {
    const RowChunk chunk = chunking.chunk(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    const Normalisers mine = RowLoader::reduce_once(normalisers_of(fragment, inverse_temperature));
    if (RowLoader::leads(chunk)) of_chunk[RowLoader::number()] = mine;
}

template <typename T, typename Formula, typename RowLoader>
__global__ void find_divergences(Rows<const T> student, Rows<const T> teacher, Batch batch,
                                 Chunking chunking, Divergences* of_chunk,
                                 const Normalisers* normalisers, float beta) {
    const RowChunk chunk = chunking.chunk(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    const LogSoftmaxes logs(of_row(normalisers, chunk.row));
    const Divergences mine = RowLoader::reduce_once(divergences_of<Formula>(fragment, logs, beta));
    if (!RowLoader::leads(chunk)) return;
    of_chunk[RowLoader::number()] = mine;
    batch.report(chunk.row, RowLoader::number(), Formula::loss(mine, beta));
}

template <typename T, typename Formula, typename RowLoader>
__global__ void find_gradients(Rows<const T> student, Rows<const T> teacher, Batch batch,
                               Chunking chunking, Rows<T> dstudent, const Normalisers* normalisers,
                               const Divergences* divergences, float beta) {
    const RowChunk chunk = chunking.chunk(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, student, teacher);
    const LogSoftmaxes logs(of_row(normalisers, chunk.row));
    const Divergences whole = of_row(divergences, chunk.row);
    RowLoader::store(chunk, dstudent, fragment,
                     gradients<Formula>(logs, whole, beta, chunk.row.scale));
}
// ANCHOR_END: kernels

// As on day 62.
constexpr int THREADS = 256;

template <typename Partial>
__global__ void merge_pieces(const Partial* of_chunk, Partial* of_row, int chunks) {
    of_chunk += blockIdx.x * i64(chunks);
    auto mine = Partial::empty();
    for (int i = threadIdx.x; i < chunks; i += THREADS) mine = combine(mine, of_chunk[i]);
    mine = block_reduce_once<THREADS>(mine);
    if (threadIdx.x == 0) of_row[blockIdx.x] = mine;
}
