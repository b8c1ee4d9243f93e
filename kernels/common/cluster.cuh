// Thread-block clusters: blocks that run at the same time and can reach each other's shared memory.
// They need sm_90 or later. A block's rank is its place in its cluster.
#pragma once

#ifndef KERNEL_DAYS_SIMULATOR
// A block's shared memory may be touched only once the block is known to be running. This orders no
// memory, so it does not wait for loads that are under way.
__device__ inline void wait_for_cluster_start() {
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// What __syncthreads() is to a block.
__device__ inline void cluster_sync() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The same place in the shared memory of the block with this rank.
template <typename T>
__device__ T* in_block(T* shared, int rank) {
    T* there;
    asm("mapa.u64 %0, %1, %2;" : "=l"(there) : "l"(shared), "r"(rank));
    return there;
}
#endif
