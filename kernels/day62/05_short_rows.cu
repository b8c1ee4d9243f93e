// Step 5: give a short row to a few lanes, so that a warp takes several rows and a block many.
// A thread group of LANES lanes owns a row, and rank r in it owns vectors r, r + LANES, ... A group
// lies within one warp, so it needs no shared memory and no barrier.
// Traffic: one read of each input and one write.
#include "../common/softmax.cuh"

// ANCHOR: kernel
template <typename Pass, int LANES, int VECS, int N>
__global__ void softmax(Pass pass, i64 rows, int columns) {
    constexpr int STRIDE = LANES * N;
    const i64 row = (u64(blockIdx.x) * blockDim.x + threadIdx.x) / LANES;
    const int rank = threadIdx.x % LANES;
    const i64 first = row * columns + rank * N;
    // A group past the last row owns nothing. A lane with no vector stays, for its group reads it.
    const auto owns = [=](int k) { return row < rows && rank * N + k * STRIDE < columns; };
    // ANCHOR_END: kernel

    Vec<N> fragment[VECS][Pass::INPUTS];
#pragma unroll
    for (int k = 0; k < VECS; ++k)
        if (owns(k)) load_vecs(fragment[k], pass.inputs, first + k * STRIDE);

    auto mine = Pass::Partial::empty();
#pragma unroll
    for (int k = 0; k < VECS; ++k)
        if (owns(k)) mine = Pass::accumulate(mine, fragment[k]);
    const auto whole = warp_reduce<LANES>(mine);

#pragma unroll
    for (int k = 0; k < VECS; ++k)
        if (owns(k)) store_vec(pass.output + first + k * STRIDE, Pass::finish(whole, fragment[k]));
}
