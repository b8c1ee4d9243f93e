// Step 4 with no wait for the host, which then cannot know how many tokens count. So all go through
// the products, and one that does not count goes as a row of zeros whose gradient is times 0.
// A block owns a row that it moves, and otherwise a thread does.
// Traffic: as in step 3.
#include "../day74/rows.cuh"

// Step 3's chunk.
struct Chunk {
    i64 rows, first;
    __device__ i64 operator[](i64 row) const { return first + row; }
};

// The fused kernels follow every label, so such a token gets class 0.
__global__ void label_masked(Batch batch, Chunk tokens, int* labels, float* factors) {
    const i64 row = blockIdx.x * i64(BLOCK) + threadIdx.x;
    if (row >= tokens.rows) return;
    const Row token = batch.row(tokens[row]);
    labels[row] = token.is_live ? token.label : 0;
    factors[row] = token.is_live ? token.scale : 0;
}

template <int N, typename T>
__device__ void move_or_fill(bool moves, const T* from, T* to, i64 columns, float filler) {
    if (moves) return move_row<N>(from, to, columns);
    for (i64 i = threadIdx.x; i < columns; i += BLOCK) to[i] = T(filler);
}

template <typename T, int N>
__global__ void gather_masked(Rows<const T> all, Rows<T> chunk, i64 columns, Chunk tokens,
                              Batch batch) {
    const Row token = batch.row(tokens[blockIdx.x]);
    move_or_fill<N>(token.is_live, all[token.number], chunk[blockIdx.x], columns, 0);
}

template <typename T, int N>
__global__ void scatter_masked(Rows<const T> chunk, Rows<T> all, i64 columns, Chunk tokens,
                               Batch batch) {
    const Row token = batch.row(tokens[blockIdx.x]);
    move_or_fill<N>(token.is_live, chunk[blockIdx.x], all[token.number], columns, token.filler);
}
