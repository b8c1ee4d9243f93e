// Step 10: cut a row that does not fit on chip into pieces, and let launches be the barriers.
// A block owns one piece of PACKS packs a thread. The first launch summarises each piece, the
// second merges each row's summaries, and the third reads the pieces again to finish them.
// Traffic: two reads of each input and one write, for rows of any length on any card.
#include "../common/held.cuh"
#include "../common/softmax.cuh"

constexpr int THREADS = 256;

// ANCHOR: kernels
// Starts loading a piece. Pieces are numbered row after row.
template <int PACKS, int N, typename Pass>
__device__ auto hold_piece(const Pass& pass, u32 piece, int pieces, i64 columns) {
    constexpr i64 LENGTH = PACKS * THREADS * N;
    const i64 column = piece % pieces * LENGTH, start = piece / pieces * columns + column;
    const int length = min(LENGTH, columns - column);
    const auto share = ragged_share<N, THREADS>(threadIdx.x, length, pass.output + start);
    return hold<PACKS, false>(pass.inputs, start, share);
}

template <typename Pass, int PACKS, int N>
__global__ void summarise(Pass pass, typename Pass::Summary* of_piece, i64 columns, int pieces) {
    const auto held = hold_piece<PACKS, N>(pass, blockIdx.x, pieces, columns);
    auto mine = Pass::Summary::empty();
    held.for_each([&](int, const auto& packs) { mine = Pass::absorb(mine, packs); });
    mine = block_merge_once<THREADS>(mine);
    if (threadIdx.x == 0) of_piece[blockIdx.x] = mine;
}

template <typename Summary>
__global__ void merge_pieces(const Summary* of_piece, Summary* of_row, int pieces) {
    of_piece += blockIdx.x * i64(pieces);
    auto mine = Summary::empty();
    for (int i = threadIdx.x; i < pieces; i += THREADS) mine = merge(mine, of_piece[i]);
    mine = block_merge_once<THREADS>(mine);
    if (threadIdx.x == 0) of_row[blockIdx.x] = mine;
}

template <typename Pass, int PACKS, int N>
__global__ void finish(Pass pass, const typename Pass::Summary* of_row, i64 columns, int pieces) {
    // Backwards, because the last pieces to be summarised are still in the L2 cache.
    const u32 piece = gridDim.x - 1 - blockIdx.x;
    const auto held = hold_piece<PACKS, N>(pass, piece, pieces, columns);
    const auto whole = of_row[piece / pieces];
    held.for_each([&](int i, const auto& packs) {
        store_pack<Cache::WriteBack>(pass.output + held.start + i, Pass::finish(whole, packs));
    });
}
// ANCHOR_END: kernels
