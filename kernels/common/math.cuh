// The GPU's fast, approximate forms of functions that kernels apply to every element.
#pragma once
#include "types.cuh"

// The most negative finite f32.
constexpr float LOWEST = -3.40282347e38f;
constexpr float LN_2 = 0.693147181f;
constexpr float LOG2_E = 1.44269504f;

#ifndef KERNEL_DAYS_SIMULATOR
// One instruction, good to 2e-7. A result below 1.2e-38 becomes 0.
__device__ inline float fast_exp2(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

// The same for 1 / x, good to 1e-7.
__device__ inline float fast_reciprocal(float x) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
    return reciprocal;
}
#endif

__device__ inline float fast_exp(float x) {
    return fast_exp2(x * LOG2_E);
}
