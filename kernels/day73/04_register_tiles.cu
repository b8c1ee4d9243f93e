// Step 4: give each thread 8x8 sums, so that 16 reads of shared memory feed 64 multiplications.
// A block owns a 128x128 tile of c. It asks for the next tiles of a and b before it uses these.
// Traffic: two reads for every 128 multiplications.
#include "../day73/product.cuh"

namespace register_tiles {

constexpr int TILE = 128, DEPTH = 8, THREADS = 256;

// ANCHOR: operand_tile
// 128 rows of an operand by 8 along k. It is kept with k outermost, so that a thread's neighbouring
// rows are one vector. The padding spreads the writes over the banks.
struct alignas(16) SharedTile {
    float at[DEPTH][TILE + 4];
};

// A thread's fragment of each shared tile in turn, on its way from global memory, in vectors of N.
template <typename Operand, int N>
struct TileFragment {
    static constexpr int VECS = TILE * DEPTH / THREADS / N;
    Operand rest;  // from this thread's first element of the next tile on
    int rows;
    Vec<N> vecs[VECS];

    // Neighbouring threads take neighbouring addresses, whichever way the operand lies.
    __device__ static int row(u32 e) { return Operand::TRANSPOSED ? e % TILE : e / DEPTH; }
    __device__ static int depth(u32 e) { return Operand::TRANSPOSED ? e / TILE : e % DEPTH; }
    __device__ static u32 first_of(int vec) { return (vec * THREADS + threadIdx.x) * N; }

    __device__ TileFragment(Operand whole, i64 top, i64 height)
        : rest{whole.at(top + row(first_of(0)), depth(first_of(0))), whole.stride},
          rows(min(height - top, i64(TILE))) {}

    __device__ void load(i64 k_left) {
        for (int p = 0; p < VECS; ++p) {
            const auto* from = rest.at(row(p * THREADS * N), depth(p * THREADS * N));
            const bool exists = row(first_of(p)) < rows && depth(first_of(p)) < k_left;
            vecs[p] = exists ? load_vec<N>(from) : Vec<N>{};
        }
        rest.first = rest.at(0, DEPTH);
    }

    __device__ void store(SharedTile& shared_tile) const {
        for (int p = 0; p < VECS; ++p)
            for (int e = 0; e < N; ++e)
                shared_tile.at[depth(first_of(p) + e)][row(first_of(p) + e)] = vecs[p].item[e];
    }
};
// ANCHOR_END: operand_tile

// ANCHOR: multiply
// Eight neighbouring rows, and two runs of four columns. Sixteen lanes share those rows.
using Sums = ThreadTile<8, 1, 8, 4, 16>;

__device__ inline void multiply(const SharedTile& a, const SharedTile& b, int top, int left,
                                Sums& c) {
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
        const Vec<4> of_a[] = {load_vec<4>(&a.at[k][top]), load_vec<4>(&a.at[k][top + 4])};
        const Vec<4> of_b[] = {load_vec<4>(&b.at[k][left]), load_vec<4>(&b.at[k][left + 64])};
        for (int i = 0; i < 8; ++i)
            for (int j = 0; j < 8; ++j)
                c.sums[i].item[j] += of_a[i / 4].item[i % 4] * of_b[j / 4].item[j % 4];
    }
}
// ANCHOR_END: multiply

// ANCHOR: kernel
template <typename A, typename B, typename Out, typename Epilogue, int N>
__global__ void __launch_bounds__(THREADS, 2)
    product(A a, B b, Output<Out> c, Sizes size, Epilogue epilogue) {
    __shared__ SharedTile of_a[2], of_b[2];
    const auto tile = TileOrder<TILE, TILE>(size).corner(blockIdx.x);
    const int top = threadIdx.x / 16 * 8, left = threadIdx.x % 16 * 4;
    Sums thread_tile{tile.top + top, tile.left + left};

    TileFragment<A, N> next_of_a(a, tile.top, size.m);
    TileFragment<B, N> next_of_b(b, tile.left, size.n);
    next_of_a.load(size.k), next_of_b.load(size.k);
    // Double buffering: the last round's tiles may still be in use while these are written.
    int turn = 0;
    for (i64 k_left = size.k; k_left > 0; k_left -= DEPTH, turn ^= 1) {
        next_of_a.store(of_a[turn]), next_of_b.store(of_b[turn]);
        __syncthreads();  // these tiles are written, and the other two are read
        next_of_a.load(k_left - DEPTH), next_of_b.load(k_left - DEPTH);
        multiply(of_a[turn], of_b[turn], top, left, thread_tile);
    }
    epilogue(thread_tile, size);
    if constexpr (Epilogue::STORES) c.store(thread_tile, size);
}
// ANCHOR_END: kernel

}  // namespace register_tiles
