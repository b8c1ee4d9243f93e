// Vectorized access: one instruction loads or stores N neighbouring elements, up to 16 bytes.
#pragma once
#include "types.cuh"

// A built-in type of each width. Copying one is a single access, whatever the vector holds.
template <int BYTES>
struct Word;
template <>
struct Word<2> {
    using Type = u16;
};
template <>
struct Word<4> {
    using Type = u32;
};
template <>
struct Word<8> {
    using Type = uint2;
};
template <>
struct Word<16> {
    using Type = uint4;
};

// Element i of some bits, in f32.
template <typename T, typename Bits>
__device__ float widen(const T*, const Bits& bits, int i) {
    return float(reinterpret_cast<const T*>(&bits)[i]);
}

// One instruction each. Left to itself, the compiler shifts the upper half down and up again.
__device__ inline float widen(const bf16*, const uint4& bits, int i) {
    const u32 pair = reinterpret_cast<const u32*>(&bits)[i / 2];
    return __uint_as_float(i % 2 ? pair & 0xffff0000u : pair << 16);
}

// ANCHOR: vec
// A vector in registers, widened to f32.
template <int N>
struct Vec {
    float item[N];
};

// `from` must be aligned to the whole vector, N * sizeof(T) bytes.
template <int N, typename T>
__device__ Vec<N> load_vec(const T* from) {
    using Bits = typename Word<N * sizeof(T)>::Type;
    const Bits bits = *reinterpret_cast<const Bits*>(from);
    Vec<N> vec;
    for (int i = 0; i < N; ++i) vec.item[i] = widen(from, bits, i);
    return vec;
}
// ANCHOR_END: vec

// The vectors at one place in several tensors.
template <int N, typename T, int TENSORS>
__device__ void load_vecs(Vec<N> (&vecs)[TENSORS], T* const (&tensors)[TENSORS], i64 at) {
    for (int t = 0; t < TENSORS; ++t) vecs[t] = load_vec<N>(tensors[t] + at);
}

// How an access to global memory goes through the L2 cache.
enum class Cache {
    Normal,
    // The same, but spelt out. In some kernels the compiler splits a plain store into four.
    WriteBack,
    // What it brings in is the first to go when room is needed.
    EvictFirst,
};

template <Cache CACHE = Cache::Normal, int N, typename T>
__device__ void store_vec(T* to, const Vec<N>& vec) {
    using Bits = typename Word<N * sizeof(T)>::Type;
    Bits bits, *place = reinterpret_cast<Bits*>(to);
    for (int i = 0; i < N; ++i) reinterpret_cast<T*>(&bits)[i] = T(vec.item[i]);
    if constexpr (CACHE == Cache::Normal) *place = bits;
    if constexpr (CACHE == Cache::WriteBack) __stwb(place, bits);
    if constexpr (CACHE == Cache::EvictFirst) __stcs(place, bits);
}

// Elements in the widest vector.
template <typename T>
constexpr int MAX_VEC = 16 / sizeof(T);

#ifndef KERNEL_DAYS_SIMULATOR
// Starts copying 16 bytes, which go through no register. The thread carries on at once.
__device__ inline void copy_vec_async(void* to_shared, const void* from_global) {
#if __CUDA_ARCH__ >= 800
    const u32 to = __cvta_generic_to_shared(to_shared);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from_global)
                 : "memory");
#else
    *static_cast<uint4*>(to_shared) = *static_cast<const uint4*>(from_global);
#endif
}

// The same, with a hint for L2 where the compiler can be trusted with one.
__device__ inline void copy_vec_async_evict_first(void* to_shared, const void* from_global) {
#if defined(KERNEL_DAYS_CACHE_HINT) && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ <= 1300
    // Up to 13.0 it can get this copy wrong, which `cache_hint.rs` catches. Later ones are untried.
    const u32 to = __cvta_generic_to_shared(to_shared);
    u64 policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(to),
                 "l"(from_global), "l"(policy)
                 : "memory");
#else
    copy_vec_async(to_shared, from_global);
#endif
}

// Asks the L2 cache for the line of 128 bytes at this address. Nothing arrives, so nobody waits.
__device__ inline void prefetch(const void* global) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

// Waits for this thread's own copies. Other threads' copies need a barrier as well.
__device__ inline void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
#endif

// ANCHOR: prefetch
// The whole block asks for a run of elements that will be read soon, by whichever block.
template <typename T>
__device__ void prefetch_run(const T* first, int length) {
    constexpr int LINE = 128 / sizeof(T);
    for (int i = threadIdx.x * LINE; i < length; i += blockDim.x * LINE) prefetch(first + i);
}
// ANCHOR_END: prefetch
