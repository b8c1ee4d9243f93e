// The backward pass: multiply the gradient that the forward pass wrote by the upstream gradient.
// A grid that just fills the GPU takes the chunks in turn, so that leaving at once costs nothing.
// Traffic: one read and one write, or none if the upstream gradient is 1.
#include "../common/row_loader.cuh"

// ANCHOR: kernel
template <typename T, typename RowLoader>
__global__ void backward(Rows<T> dstudent, const float* dloss, i64 rows, i64 columns,
                         Chunking chunking) {
    // The kernel looks, because the host would have to wait for the GPU to know.
    const float scale = *dloss;
    if (scale == 1) return;

    const i64 thread_groups = i64(gridDim.x) * RowLoader::BLOCK / RowLoader::SIZE;
    for (i64 number = RowLoader::number(); number < rows * chunking.chunks;
         number += thread_groups) {
        const i64 column = number % chunking.chunks * chunking.length;
        const Row row{number / chunking.chunks, 0, true, true};
        const RowChunk chunk{row, column, int(min(chunking.length, columns - column))};
        const auto fragment =
            RowLoader::load(chunk, Rows<const T>{dstudent.first, dstudent.stride});
        RowLoader::store(chunk, dstudent, fragment, [&](int, const auto& vecs) {
            auto scaled = vecs[0];
            for (float& item : scaled.item) item *= scale;
            return scaled;
        });
    }
}
// ANCHOR_END: kernel
