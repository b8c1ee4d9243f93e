// Step 3: find the maximum and the sum in one pass, by rescaling the sum when the maximum grows.
// Thread t owns columns t, t + THREADS, ... The forward pass now has the backward pass's outline,
// so one kernel serves both: Pass is Forward or Backward, from softmax.cuh.
// Traffic: two reads of each input and one write.
#include "../common/softmax.cuh"

// ANCHOR: kernel
template <typename Pass, int THREADS>
__global__ void softmax(Pass pass, i64 columns) {
    const i64 first = blockIdx.x * columns + threadIdx.x, end = (blockIdx.x + 1) * columns;
    Vec<1> element[Pass::INPUTS];

    auto mine = Pass::Partial::empty();
    for (i64 i = first; i < end; i += THREADS) {
        load_vecs(element, pass.inputs, i);
        mine = Pass::accumulate(mine, element);
    }
    const auto whole = block_reduce_once<THREADS>(mine);

    for (i64 i = first; i < end; i += THREADS) {
        load_vecs(element, pass.inputs, i);
        store_vec(pass.output + i, Pass::finish(whole, element));
    }
}
// ANCHOR_END: kernel
