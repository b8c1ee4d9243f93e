// For kernels that are launched early, and start while the live rows are still being counted. The
// logits were written before the count began, so they may be read. Nothing may be written yet.
#pragma once
#include "../common/batch.cuh"

// Its rows have their labels, but not their true weight and scale.
__device__ inline Batch uncounted(Batch batch) {
    batch.live_rows = nullptr;
    return batch;
}

__device__ inline Row once_counted(const Batch& batch, i64 number) {
    let_next_kernel_start();
    wait_for_kernel_before();
    return batch.row(number);
}
