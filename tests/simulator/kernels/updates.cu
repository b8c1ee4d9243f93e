// Ways to add 1 to a total. The first five lose terms on a GPU, and the rest do not.
using Total = volatile int*;

__device__ void fenced_volatile(int* total, int*) {
    __threadfence();
    *Total(total) += 1;
    __threadfence();
}

__device__ void read_and_exchange(int* total, int*) {
    atomicExch(total, atomicAdd(total, 0) + 1);
}

__device__ void fence_in_between(int* total, int*) {
    const int seen = *Total(total);
    __threadfence();
    *Total(total) = seen + 1;
}

__device__ void take_and_put_back(int* total, int*) {
    atomicExch(total, atomicExch(total, 0) + 1);
}

__device__ void swap_without_retry(int* total, int*) {
    const int seen = *Total(total);
    atomicCAS(total, seen, seen + 1);
}

__device__ void swap_until_done(int* total, int*) {
    int seen = *Total(total);
    for (int found; (found = atomicCAS(total, seen, seen + 1)) != seen;) seen = found;
}

__device__ void reload_until_done(int* total, int*) {
    int seen;
    do seen = *Total(total);
    while (atomicCAS(total, seen, seen + 1) != seen);
}

__device__ void swap_lock(int* total, int* lock) {
    while (atomicCAS(lock, 0, 1) != 0) continue;
    fenced_volatile(total, lock);
    atomicExch(lock, 0);
}

__device__ void exchange_lock(int* total, int* lock) {
    while (atomicExch(lock, 1) != 0) continue;
    fenced_volatile(total, lock);
    *Total(lock) = 0;
}

// One thread in `every` adds. Then all write, which must stay one request for each warp.
template <void ADD(int*, int*)>
__global__ void count(int* total, int* lock, int* out, int every) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i % every == 0) ADD(total, lock);
    out[i] = i;
}
