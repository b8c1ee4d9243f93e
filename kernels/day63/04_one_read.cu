// Step 4: read the group once, stage it in shared memory, and make both passes over that copy.
// A thread owns the same vectors as in step 3, and reads back only what it copied itself. The group
// must fit in one block's shared memory.
// Traffic: one read and one write, which is the floor.
#include "../day63/channels.cuh"

template <typename T, typename W, int THREADS>
__global__ void __launch_bounds__(THREADS)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps) {
    constexpr int N = MAX_VEC<T>, STRIDE = THREADS * N;
    const int size = channels * pixels;
    const int start = threadIdx.x * N;
    x += blockIdx.x * i64(size);
    y += blockIdx.x * i64(size);

    // ANCHOR: staging
    extern __shared__ uint4 staged_vecs[];
    T* staged = reinterpret_cast<T*>(staged_vecs);
    // Every copy is under way before the thread waits for the first.
    for (int i = start; i < size; i += STRIDE) copy_vec_async(staged + i, x + i);
    Cursor<u32> at(start, STRIDE, pixels);
    wait_for_copies();

    Welford mine{};
    for (int i = start; i < size; i += STRIDE)
        mine = combine(mine, welford_of(load_vec<N>(staged + i)));

    const Normaliser normalise(block_reduce_once<THREADS>(mine), eps, weight, bias,
                               blockIdx.x % groups * channels);
    for (int i = start; i < size; i += STRIDE, at.advance())
        store_vec(y + i, normalise(load_vec<N>(staged + i), at.channel));
    // ANCHOR_END: staging

    if (threadIdx.x == 0) {
        mean[blockIdx.x] = normalise.mean;
        rstd[blockIdx.x] = normalise.rstd;
    }
}
