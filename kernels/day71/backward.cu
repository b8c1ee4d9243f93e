// The backward pass: multiply the gradient that the forward pass wrote by the upstream gradient.
// A grid that just fills the card takes the pieces in turn, so that leaving at once costs nothing.
// Traffic: one read and one write, or none if the upstream gradient is 1.
#include "../common/holder.cuh"

// ANCHOR: kernel
template <typename T, typename Holder>
__global__ void backward(Rows<T> dstudent, const float* dloss, i64 rows, i64 columns, Cut cut) {
    // The card looks, because the host would have to wait for the card to know.
    const float scale = *dloss;
    if (scale == 1) return;

    const i64 teams = i64(gridDim.x) * Holder::BLOCK / Holder::SIZE;
    for (i64 number = Holder::number(); number < rows * cut.pieces; number += teams) {
        const i64 column = number % cut.pieces * cut.length;
        const Row row{number / cut.pieces, 0, true, true};
        const Piece piece{row, column, int(min(cut.length, columns - column))};
        const auto held = Holder::load(piece, Rows<const T>{dstudent.first, dstudent.stride});
        Holder::store(piece, dstudent, held, [&](int, const auto& packs) {
            auto scaled = packs[0];
            for (float& item : scaled.item) item *= scale;
            return scaled;
        });
    }
}
// ANCHOR_END: kernel
