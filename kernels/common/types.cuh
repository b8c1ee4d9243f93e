// Short names for numbers, and the 16-bit storage types. Kernels include no toolkit header, so
// these are ours.
//
// The 16-bit types only store. Read one with float(x), compute in f32, and write it with T(value),
// which rounds to the nearest, ties to even.
#pragma once

using u16 = unsigned short;
using u32 = unsigned int;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;

#ifndef INFINITY
#define INFINITY __uint_as_float(0x7f800000u)
#endif

constexpr int WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

#ifndef KERNEL_DAYS_SIMULATOR
__device__ inline float widen_f16(u16 bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

__device__ inline u16 round_to_f16(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}
#endif

__device__ inline u16 round_to_bf16(float value) {
#if __CUDA_ARCH__ >= 800
    u16 bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    if (value != value) return 0x7fff;  // rounding a NaN's bits could carry it into infinity
    const u32 bits = __float_as_uint(value);
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

// 5 exponent bits and 10 fraction bits: finer than bf16, but nothing above 65,504.
struct f16 {
    u16 bits;
    f16() = default;
    __device__ explicit f16(float value) : bits(round_to_f16(value)) {}
    __device__ explicit operator float() const { return widen_f16(bits); }
};

// The upper half of an f32: the same range, with 7 fraction bits.
struct bf16 {
    u16 bits;
    bf16() = default;
    __device__ explicit bf16(float value) : bits(round_to_bf16(value)) {}
    __device__ explicit operator float() const { return __uint_as_float(u32(bits) << 16); }
};
