// A fragment: a thread's partition of some tensors, kept on chip so that it can be gone over twice
// and read once. Day 62 explains this in step 7.
#pragma once
#include "partition.cuh"
#include "vec.cuh"

// ANCHOR: fragment
// The first IN_REGISTERS vectors of each tensor stay in registers, as the bits that came from
// memory. If there can be more, STAGED sends them to dynamic shared memory, where the block's
// threads lie side by side.
template <int IN_REGISTERS, bool STAGED, Cache CACHE_, typename T, int TENSORS, typename Partition>
struct Fragment {
    static constexpr int N = Partition::N;
    static constexpr Cache CACHE = CACHE_;
    using Bits = typename Word<N * sizeof(T)>::Type;
    using Place = typename Partition::Place;
    i64 start;
    Partition partition;
    Bits registers[IN_REGISTERS][TENSORS];
    T peeled[Partition::PEELED + 1][TENSORS];
    Bits* staged;

    // Starts every load and waits for none. The run begins at element `start` of each tensor.
    __device__ Fragment(const T* const (&tensors)[TENSORS], i64 start, Partition partition)
        : start(start), partition(partition) {
        extern __shared__ uint4 staged_vecs[];
        staged = reinterpret_cast<Bits*>(staged_vecs) + threadIdx.x;
        const auto bits_at = [&](int t, Place i) {
            return reinterpret_cast<const Bits*>(tensors[t] + start + i);
        };
        Place i = partition.first;
#pragma unroll
        for (int k = 0; k < IN_REGISTERS; ++k, i += partition.stride)
            for (int t = 0; t < TENSORS; ++t)
                if (i < partition.end) registers[k][t] = load_bits(bits_at(t, i));
        for (Bits* slot = staged; STAGED && i < partition.end; i += partition.stride)
            for (int t = 0; t < TENSORS; ++t, slot += blockDim.x) start_copy(slot, bits_at(t, i));
        for (int k = 0; k < Partition::PEELED; ++k)
            for (int t = 0; t < TENSORS; ++t)
                if (partition.peeled[k] >= 0)
                    peeled[k][t] = tensors[t][start + partition.peeled[k]];
    }
    // ANCHOR_END: fragment

    // Calls visit(place, vecs) for each place in the partition, with a vector from each tensor. The
    // peeled elements come last, as vectors of one.
    template <typename Visit>
    __device__ void for_each(Visit visit) const {
        Vec<N> vecs[TENSORS];
        Place i = partition.first;
#pragma unroll
        for (int k = 0; k < IN_REGISTERS; ++k, i += partition.stride) {
            if (i >= partition.end) continue;
            for (int t = 0; t < TENSORS; ++t) vecs[t] = unpack(&registers[k][t]);
            visit(i, vecs);
        }
        if (STAGED) wait_for_copies();  // no barrier, for a thread reads back only its own
        for (const Bits* slot = staged; STAGED && i < partition.end; i += partition.stride) {
            for (int t = 0; t < TENSORS; ++t, slot += blockDim.x) vecs[t] = unpack(slot);
            visit(i, vecs);
        }
#pragma unroll
        for (int k = 0; k < Partition::PEELED; ++k) {
            if (partition.peeled[k] < 0) continue;
            Vec<1> elements[TENSORS];
            for (int t = 0; t < TENSORS; ++t) elements[t].item[0] = float(peeled[k][t]);
            if constexpr (Partition::PEELED > 0) visit(partition.peeled[k], elements);
        }
    }

  private:
    __device__ static Vec<N> unpack(const Bits* bits) {
        return load_vec<N>(reinterpret_cast<const T*>(bits));
    }

    __device__ static Bits load_bits(const Bits* from) {
        return CACHE == Cache::EvictFirst ? __ldcs(from) : *from;
    }

    // Only a vector of 16 bytes can go straight from memory to shared memory.
    __device__ static void start_copy(Bits* to, const Bits* from) {
        if constexpr (N < MAX_VEC<T>) {
            *to = load_bits(from);
        } else if constexpr (CACHE == Cache::EvictFirst) {
            copy_vec_async_evict_first(to, from);
        } else {
            copy_vec_async(to, from);
        }
    }
};

template <int IN_REGISTERS, bool STAGED, Cache CACHE = Cache::Normal, typename T, int TENSORS,
          typename Partition>
__device__ auto load_fragment(const T* const (&tensors)[TENSORS], i64 start, Partition partition) {
    return Fragment<IN_REGISTERS, STAGED, CACHE, T, TENSORS, Partition>(tensors, start, partition);
}
