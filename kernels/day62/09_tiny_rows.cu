// Step 9: when a row is mostly head and tail, move many rows as one run, through shared memory.
// While copying, a thread owns vectors of the run, wherever the rows begin. While computing, it
// owns whole rows, and needs no other thread's result.
// Traffic: one read of each input and one write.
#include "../common/softmax.cuh"

template <int N, typename T>
__device__ void copy_run(T* to, const T* from, int length) {
    using Bits = typename Word<N * sizeof(T)>::Type;
    const int vecs = length / N, tail = vecs * N + threadIdx.x;
#pragma unroll 4
    for (int i = threadIdx.x; i < vecs; i += blockDim.x)
        reinterpret_cast<Bits*>(to)[i] = reinterpret_cast<const Bits*>(from)[i];
    if (tail < length) to[tail] = from[tail];
}

// ANCHOR: kernel
// `block_rows` is a multiple of N, so every block's run begins on a vector's boundary.
template <typename Pass, int N>
__global__ void softmax(Pass pass, i64 rows, int columns, int block_rows) {
    using T = typename Pass::Element;
    const i64 first_row = blockIdx.x * i64(block_rows), start = first_row * columns;
    const int length = min(i64(block_rows), rows - first_row) * columns;

    extern __shared__ uint4 run_vecs[];
    T* runs[Pass::INPUTS];
    for (int t = 0; t < Pass::INPUTS; ++t) {
        runs[t] = reinterpret_cast<T*>(run_vecs) + t * block_rows * columns;
        copy_run<N>(runs[t], pass.inputs[t] + start, length);
    }
    __syncthreads();  // my rows, which others copied, have arrived

    for (int row = threadIdx.x * columns; row < length; row += blockDim.x * columns) {
        Vec<1> element[Pass::INPUTS];
        auto whole = Pass::Partial::empty();
        for (int i = row; i < row + columns; ++i) {
            load_vecs(element, runs, i);
            whole = Pass::accumulate(whole, element);
        }
        for (int i = row; i < row + columns; ++i) {
            load_vecs(element, runs, i);
            store_vec(runs[0] + i, Pass::finish(whole, element));
        }
    }
    __syncthreads();  // my vectors, which others computed, are ready
    copy_run<N>(pass.output + start, runs[0], length);
}
// ANCHOR_END: kernel
