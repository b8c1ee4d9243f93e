// The main of a program that defines `compute`. The first block prints its results. So many others
// repeat them that most run unchecked, and all must agree.
#pragma once
#include <cstdio>

struct Results {
    bool prints;
    unsigned long long digest = 0;

    template <typename... Integers>
    __device__ void operator()(const char* name, Integers... numbers) {
        ((digest = digest * 1000003 + numbers), ...);
        if (!prints) return;
        printf("%s:", name);
        (printf(Integers(-1) < 0 ? " %lld" : " %llu", (long long)numbers), ...);
        printf("\n");
    }
};

__device__ void compute(Results& show);

__global__ void repeat(unsigned long long* digests) {
    if (threadIdx.x > 0) return;
    Results show{blockIdx.x == 0};
    compute(show);
    digests[blockIdx.x] = show.digest;
}

int main() {
    constexpr int BLOCKS = 8192;
    unsigned long long* digests;
    cudaMallocManaged(&digests, BLOCKS * sizeof *digests);
    repeat<<<BLOCKS, 1024>>>(digests);
    cudaDeviceSynchronize();
    int others = 0;
    for (int block = 0; block < BLOCKS; ++block) others += digests[block] != digests[0];
    printf("%d blocks differ\n", others);
}
