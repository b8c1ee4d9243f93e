// Step 10: cut a row that does not fit on chip into chunks, and let launches be the barriers.
// A block owns one chunk of VECS vectors a thread. The first launch reduces each chunk, the second
// combines each row's partial results, and the third reads the chunks again to finish them.
// Traffic: two reads of each input and one write, for rows of any length on any GPU.
#include "../common/fragment.cuh"
#include "../common/softmax.cuh"

constexpr int THREADS = 256;

// ANCHOR: kernels
// Starts loading a chunk. Chunks are numbered row after row.
template <int VECS, int N, typename Pass>
__device__ auto load_chunk(const Pass& pass, u32 chunk, int chunks, i64 columns) {
    constexpr i64 LENGTH = VECS * THREADS * N;
    const i64 column = chunk % chunks * LENGTH, start = chunk / chunks * columns + column;
    const int length = min(LENGTH, columns - column);
    const auto partition = peeled_partition<N, THREADS>(threadIdx.x, length, pass.output + start);
    return load_fragment<VECS, false>(pass.inputs, start, partition);
}

template <typename Pass, int VECS, int N>
__global__ void summarise(Pass pass, typename Pass::Partial* of_chunk, i64 columns, int chunks) {
    const auto fragment = load_chunk<VECS, N>(pass, blockIdx.x, chunks, columns);
    auto mine = Pass::Partial::empty();
    fragment.for_each([&](int, const auto& vecs) { mine = Pass::accumulate(mine, vecs); });
    mine = block_reduce_once<THREADS>(mine);
    if (threadIdx.x == 0) of_chunk[blockIdx.x] = mine;
}

template <typename Partial>
__global__ void merge_pieces(const Partial* of_chunk, Partial* of_row, int chunks) {
    of_chunk += blockIdx.x * i64(chunks);
    auto mine = Partial::empty();
    for (int i = threadIdx.x; i < chunks; i += THREADS) mine = combine(mine, of_chunk[i]);
    mine = block_reduce_once<THREADS>(mine);
    if (threadIdx.x == 0) of_row[blockIdx.x] = mine;
}

template <typename Pass, int VECS, int N>
__global__ void finish(Pass pass, const typename Pass::Partial* of_row, i64 columns, int chunks) {
    // Backwards, because the last chunks to be reduced are still in the L2 cache.
    const u32 chunk = gridDim.x - 1 - blockIdx.x;
    const auto fragment = load_chunk<VECS, N>(pass, chunk, chunks, columns);
    const auto whole = of_row[chunk / chunks];
    fragment.for_each([&](int i, const auto& vecs) {
        store_vec<Cache::WriteBack>(pass.output + fragment.start + i, Pass::finish(whole, vecs));
    });
}
// ANCHOR_END: kernels
