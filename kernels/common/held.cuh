// A thread's share of some tensors, held on chip so that it can be gone over twice and read once.
// Day 62 explains this in step 7.
#pragma once
#include "pack.cuh"
#include "share.cuh"

// ANCHOR: held
// The first IN_REGISTERS packs of each tensor stay in registers, as the bits that came from memory.
// If there can be more, STASH sends them to dynamic shared memory, where the block's threads lie
// side by side.
template <int IN_REGISTERS, bool STASH, Cache CACHE_, typename T, int TENSORS, typename Share>
struct Held {
    static constexpr int N = Share::N;
    static constexpr Cache CACHE = CACHE_;
    using Bits = typename Word<N * sizeof(T)>::Type;
    using Place = typename Share::Place;
    i64 start;
    Share share;
    Bits registers[IN_REGISTERS][TENSORS];
    T loose[Share::LOOSE + 1][TENSORS];
    Bits* stash;

    // Starts every load and waits for none. The run begins at element `start` of each tensor.
    __device__ Held(const T* const (&tensors)[TENSORS], i64 start, Share share)
        : start(start), share(share) {
        extern __shared__ uint4 stash_packs[];
        stash = reinterpret_cast<Bits*>(stash_packs) + threadIdx.x;
        const auto bits_at = [&](int t, Place i) {
            return reinterpret_cast<const Bits*>(tensors[t] + start + i);
        };
        Place i = share.first;
#pragma unroll
        for (int k = 0; k < IN_REGISTERS; ++k, i += share.stride)
            for (int t = 0; t < TENSORS; ++t)
                if (i < share.end) registers[k][t] = load_bits(bits_at(t, i));
        for (Bits* slot = stash; STASH && i < share.end; i += share.stride)
            for (int t = 0; t < TENSORS; ++t, slot += blockDim.x) start_copy(slot, bits_at(t, i));
        for (int k = 0; k < Share::LOOSE; ++k)
            for (int t = 0; t < TENSORS; ++t)
                if (share.loose[k] >= 0) loose[k][t] = tensors[t][start + share.loose[k]];
    }
    // ANCHOR_END: held

    // Calls visit(place, packs) for each place in the share, with a pack from each tensor. The
    // loose elements come last, as packs of one.
    template <typename Visit>
    __device__ void for_each(Visit visit) const {
        Pack<N> packs[TENSORS];
        Place i = share.first;
#pragma unroll
        for (int k = 0; k < IN_REGISTERS; ++k, i += share.stride) {
            if (i >= share.end) continue;
            for (int t = 0; t < TENSORS; ++t) packs[t] = unpack(&registers[k][t]);
            visit(i, packs);
        }
        if (STASH) wait_for_copies();  // no barrier, for a thread reads back only its own
        for (const Bits* slot = stash; STASH && i < share.end; i += share.stride) {
            for (int t = 0; t < TENSORS; ++t, slot += blockDim.x) packs[t] = unpack(slot);
            visit(i, packs);
        }
#pragma unroll
        for (int k = 0; k < Share::LOOSE; ++k) {
            if (share.loose[k] < 0) continue;
            Pack<1> elements[TENSORS];
            for (int t = 0; t < TENSORS; ++t) elements[t].item[0] = float(loose[k][t]);
            if constexpr (Share::LOOSE > 0) visit(share.loose[k], elements);
        }
    }

  private:
    __device__ static Pack<N> unpack(const Bits* bits) {
        return load_pack<N>(reinterpret_cast<const T*>(bits));
    }

    __device__ static Bits load_bits(const Bits* from) {
        return CACHE == Cache::EvictFirst ? __ldcs(from) : *from;
    }

    // Only a full pack can go straight from memory to shared memory.
    __device__ static void start_copy(Bits* to, const Bits* from) {
        if constexpr (N < FULL_PACK<T>) {
            *to = load_bits(from);
        } else if constexpr (CACHE == Cache::EvictFirst) {
            copy_pack_async_evict_first(to, from);
        } else {
            copy_pack_async(to, from);
        }
    }
};

template <int IN_REGISTERS, bool STASH, Cache CACHE = Cache::Normal, typename T, int TENSORS,
          typename Share>
__device__ auto hold(const T* const (&tensors)[TENSORS], i64 start, Share share) {
    return Held<IN_REGISTERS, STASH, CACHE, T, TENSORS, Share>(tensors, start, share);
}
