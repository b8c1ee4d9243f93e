// Step 2: the forward pass reads its row once, and keeps it on chip as day 62's step 7 does.
// A thread group of any size owns a row, and rank r in it owns vectors r, r + GROUP_SIZE, ...
// Going over the row again is now cheap, so layer norm can afford to find its pivot first.
// Traffic: one read of each input and one write of each output.
#include "../common/fragment.cuh"
#include "../common/thread_group.cuh"
#include "../day64/norm.cuh"

// ANCHOR: kernel
// INPUTS is 2 with a residual.
template <typename T, typename P, bool LAYER, int INPUTS, int N, typename ThreadGroup,
          int IN_REGISTERS, bool STAGED>
__global__ void __launch_bounds__(ThreadGroup::BLOCK, ThreadGroup::BLOCKS_TO_FIT)
    forward(Forward<T> tensors, Norm<P> norm) {
    const i64 row = ThreadGroup::number();
    const int columns = norm.columns, length = row < norm.rows ? columns : 0;
    const T* inputs[INPUTS] = {tensors.x[row]};
    if constexpr (INPUTS == 2) inputs[1] = tensors.residual[row];
    const auto partition = even_partition<N, ThreadGroup::SIZE>(ThreadGroup::rank(), length);
    const auto fragment = load_fragment<IN_REGISTERS, STAGED>(inputs, 0, partition);
    // A cluster is slow to start, and layer norm's block waits at two barriers. So each asks the L2
    // cache for the row of one that will start soon.
    constexpr int BLOCKS = ThreadGroup::SIZE / ThreadGroup::BLOCK;
    constexpr int BLOCKS_AHEAD = BLOCKS > 1 ? 96 : 96 * 512 / ThreadGroup::BLOCK / INPUTS;
    if constexpr (BLOCKS > 1 || (LAYER && ThreadGroup::SIZE > WARP)) {
        const i64 later = row + BLOCKS_AHEAD / BLOCKS;
        const int part = columns / BLOCKS, first = blockIdx.x % BLOCKS * part;
        if (later < norm.rows) prefetch_run(tensors.x[later] + first, part);
        if (later < norm.rows && INPUTS == 2) prefetch_run(tensors.residual[later] + first, part);
    }
    ThreadGroup::assemble();

    float pivot = 0;
    if constexpr (LAYER) {
        fragment.for_each([&](int, const auto& vecs) {
            for (float x : summed<T>(vecs).item) pivot += x;
        });
        pivot = ThreadGroup::reduce_once(Sum{pivot}).value / columns;
    }

    auto sums = Sums<LAYER>::empty();
    fragment.for_each([&](int, const auto& vecs) {
        for (float x : summed<T>(vecs).item) sums.add(x - pivot, x - pivot);
    });
    const auto whole = statistics_of(pivot, ThreadGroup::reduce_once(sums), columns, norm.eps);

    fragment.for_each([&](int i, const auto& vecs) {
        const Vec<N> x = summed<T>(vecs);
        if (INPUTS == 2) store_vec<Cache::WriteBack>(tensors.sum + row * columns + i, x);
        store_vec<Cache::WriteBack>(tensors.y + row * columns + i, norm.y_at(i, whole, x));
    });
}
// ANCHOR_END: kernel
