// Helpers for working with the logs of probabilities.
#pragma once
#include "../common/math.cuh"

#ifndef KERNEL_DAYS_SIMULATOR
// One instruction, good to 2e-7 before the result is rounded. Below 1.2e-38 it gives -inf.
__device__ inline float fast_log2(float x) {
    float power;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

// fmaxf passes over a NaN, which would hide a model that has diverged.
__device__ inline float max_or_nan(float a, float b) {
#if __CUDA_ARCH__ >= 800
    float larger;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
    return larger;
#else
    return a > b || a != a ? a : b;
#endif
}
#endif

__device__ inline float fast_log(float x) {
    return fast_log2(x) * LN_2;
}
