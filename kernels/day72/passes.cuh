// Step 5's two passes over a thread's logits, for the kernels after it.
#pragma once
#include "../common/row_loader.cuh"
#include "../day72/formula.cuh"

// The label's place in a chunk, or a place before the chunk if it is in another.
__device__ inline int label_in(const RowChunk& chunk) {
    const i64 place = chunk.row.label - chunk.column;
    return 0 <= place && place < chunk.length ? int(place) : -1;
}

template <typename Formula, typename Fragment>
__device__ auto accumulate_fragment(const Formula& formula, const RowChunk& chunk,
                                    const Fragment& fragment) {
    const int label = label_in(chunk);
    auto mine = Formula::Partial::empty();
    fragment.for_each(
        [&](int i, const auto& z) { mine = formula.accumulate(mine, z[0], label - i); });
    return mine;
}

template <typename Formula, typename Partial>
__device__ auto gradients(const Formula& formula, const RowChunk& chunk, Partial whole) {
    const int label = label_in(chunk);
    const Slope slope = formula.slope(whole, chunk.row.scale);
    return [=](int i, const auto& z) { return formula.gradient(slope, z[0], label - i); };
}
