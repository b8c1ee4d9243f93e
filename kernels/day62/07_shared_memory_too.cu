// Step 7: hold the row in shared memory as well as in registers, and hold it as it was stored.
// Rank r of a thread group owns vectors r, r + GROUP_SIZE, ..., as before, but many more of them.
// The group may be of any size, so this one kernel does the work of steps 4, 5 and 6.
// Traffic: one read of each input and one write.
#include "../common/softmax.cuh"
#include "../common/thread_group.cuh"

// ANCHOR: kernel
// A thread's first IN_REGISTERS vectors stay in registers. If it can have more, they are STAGED.
template <typename Pass, typename ThreadGroup, int IN_REGISTERS, bool STAGED, int N>
__global__ void __launch_bounds__(ThreadGroup::BLOCK, ThreadGroup::BLOCKS_TO_FIT)
    softmax(Pass pass, i64 rows, int columns) {
    using T = typename Pass::Element;
    using Bits = typename Word<N * sizeof(T)>::Type;  // a vector as it is stored, such as uint4
    constexpr int INPUTS = Pass::INPUTS, STRIDE = ThreadGroup::SIZE * N;
    const i64 start = ThreadGroup::number() * columns;  // the group's number is its row
    const int end = ThreadGroup::number() < rows ? columns : 0, first = ThreadGroup::rank() * N;
    const auto at = [&](int t, int i) { return (const Bits*)(pass.inputs[t] + start + i); };

    struct {
        int stride;  // given a constant, the compiler unrolls more, and takes more registers
        Bits registers[IN_REGISTERS][INPUTS];
    } fragment;
    fragment.stride = STRIDE;
    extern __shared__ uint4 staged_vecs[];  // [vectors, INPUTS, threads], so no bank conflicts
    Bits* staged = reinterpret_cast<Bits*>(staged_vecs) + threadIdx.x;

    // Start every load, and wait for none.
    int i = first;
#pragma unroll
    for (int k = 0; k < IN_REGISTERS; ++k, i += STRIDE)
        for (int t = 0; t < INPUTS; ++t)
            if (i < end) fragment.registers[k][t] = *at(t, i);
    for (Bits* slot = staged; STAGED && i < end; i += STRIDE)
        for (int t = 0; t < INPUTS; ++t, slot += blockDim.x) {
            if constexpr (sizeof(Bits) == 16) copy_vec_async(slot, at(t, i));  // cp.async
            if constexpr (sizeof(Bits) < 16) *slot = *at(t, i);
        }
    ThreadGroup::assemble();  // step 6's wait for the cluster, if there is one

    // Both passes go over those two places. A vector is widened to f32 only while it is in use.
    const auto for_each_vec = [&](auto visit) {
        Vec<N> vecs[INPUTS];
        int i = first;
#pragma unroll
        for (int k = 0; k < IN_REGISTERS; ++k, i += fragment.stride) {
            if (i >= end) continue;
            for (int t = 0; t < INPUTS; ++t)
                vecs[t] = load_vec<N>((const T*)&fragment.registers[k][t]);
            visit(i, vecs);
        }
        if (STAGED) wait_for_copies();  // no barrier, for a thread reads back only its own
        for (const Bits* slot = staged; STAGED && i < end; i += fragment.stride) {
            for (int t = 0; t < INPUTS; ++t, slot += blockDim.x)
                vecs[t] = load_vec<N>((const T*)slot);
            visit(i, vecs);
        }
    };

    auto mine = Pass::Partial::empty();
    for_each_vec([&](int, const auto& vecs) { mine = Pass::accumulate(mine, vecs); });
    const auto whole = ThreadGroup::reduce_once(mine);  // over lanes, warps and blocks

    for_each_vec([&](int i, const auto& vecs) {
        store_vec(pass.output + start + i, Pass::finish(whole, vecs));
    });
}
// ANCHOR_END: kernel
