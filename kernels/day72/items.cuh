// Reading and writing the item of a vector whose place is known only at run time.
#pragma once
#include "../common/vec.cuh"

// Registers cannot be indexed at run time, so these two go through every item. With == in the
// first, the compiler sees the index after all, and moves the vector to memory.
template <int N>
__device__ float item_at(const Vec<N>& vec, u32 place) {
    float found = 0;
    for (int i = 0; i < N; ++i) found = i <= place ? vec.item[i] : found;
    return found;
}

template <int N>
__device__ void replace(Vec<N>& vec, u32 place, float value) {
    for (int i = 0; i < N; ++i) vec.item[i] = i == place ? value : vec.item[i];
}
