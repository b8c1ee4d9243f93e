// An atomic maximum for floats, which the GPU lacks. Day 61 explains it in step 2.
#pragma once
#include "../common/types.cuh"

__device__ inline void atomic_max(float* max, float value) {
    u32* bits = reinterpret_cast<u32*>(max);
    u32 seen = *static_cast<volatile u32*>(bits);
    while (value > __uint_as_float(seen)) {
        const u32 found = atomicCAS(bits, seen, __float_as_uint(value));
        if (found == seen) return;
        seen = found;
    }
}
