// Step 8: keep vectorized access when rows do not begin on 16-byte boundaries.
// The aligned body of a row is partitioned as in step 7. Its head and tail are peeled off and dealt
// out singly. All the tensors must lie equally far past a vector's boundary.
// Traffic: one read of each input and one write.
#include "../common/fragment.cuh"
#include "../common/softmax.cuh"
#include "../common/thread_group.cuh"

template <typename Pass, typename ThreadGroup, int IN_REGISTERS, bool STAGED, int N>
__global__ void __launch_bounds__(ThreadGroup::BLOCK, ThreadGroup::BLOCKS_TO_FIT)
    softmax(Pass pass, i64 rows, int columns) {
    const i64 start = ThreadGroup::number() * columns;
    const int length = ThreadGroup::number() < rows ? columns : 0;
    // ANCHOR: partition
    const auto partition =
        peeled_partition<N, ThreadGroup::SIZE>(ThreadGroup::rank(), length, pass.output + start);
    // ANCHOR_END: partition

    const auto fragment = load_fragment<IN_REGISTERS, STAGED>(pass.inputs, start, partition);
    ThreadGroup::assemble();

    auto mine = Pass::Partial::empty();
    fragment.for_each([&](int, const auto& vecs) { mine = Pass::accumulate(mine, vecs); });
    const auto whole = ThreadGroup::reduce_once(mine);

    fragment.for_each([&](int i, const auto& vecs) {
        store_vec(pass.output + start + i, Pass::finish(whole, vecs));
    });
}
