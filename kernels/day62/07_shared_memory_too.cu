// Step 7: hold the row in shared memory as well as in registers, and hold it as it was stored.
// Rank r of a thread group owns vectors r, r + GROUP_SIZE, ..., as before, but many more of them.
// The group may be of any size, so this one kernel does the work of steps 4, 5 and 6.
// Traffic: one read of each input and one write.
#include "../common/fragment.cuh"
#include "../common/softmax.cuh"
#include "../common/thread_group.cuh"

// ANCHOR: kernel
template <typename Pass, typename ThreadGroup, int IN_REGISTERS, bool STAGED, int N>
__global__ void __launch_bounds__(ThreadGroup::BLOCK, ThreadGroup::BLOCKS_TO_FIT)
    softmax(Pass pass, i64 rows, int columns) {
    const i64 start = ThreadGroup::number() * columns;
    const int length = ThreadGroup::number() < rows ? columns : 0;
    const auto partition = even_partition<N, ThreadGroup::SIZE>(ThreadGroup::rank(), length);

    const auto fragment = load_fragment<IN_REGISTERS, STAGED>(pass.inputs, start, partition);
    ThreadGroup::assemble();

    auto mine = Pass::Partial::empty();
    fragment.for_each([&](int, const auto& vecs) { mine = Pass::accumulate(mine, vecs); });
    const auto whole = ThreadGroup::reduce_once(mine);

    fragment.for_each([&](int i, const auto& vecs) {
        store_vec(pass.output + start + i, Pass::finish(whole, vecs));
    });
}
// ANCHOR_END: kernel
