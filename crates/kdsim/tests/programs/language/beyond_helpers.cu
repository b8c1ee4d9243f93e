// Where a helper does not compile, that one expression takes another form or does without.
// prints: 12 12 3 2147483647 nan
#include <stdio.h>

struct Pinned {
    int value;
    __device__ explicit Pinned(int value) : value(value) {}
    Pinned(const Pinned&) = delete;
};
struct Bits {
    unsigned low : 4;
};

__device__ int add(Pinned a, Pinned b) {
    return a.value + b.value;
}
template <typename T>
__device__ int two(const T& a, int b) {
    return 10 * a + b;
}
__device__ int next(int& i) {
    return i++;
}

__global__ void show(float large, float zero) {
    int i = 1, j = 2, k = 1;
    Bits bits{1};
    // These cannot be put in order. The first is never reached, and the second has no need of it.
    if (zero > 0) add(Pinned(next(i)), Pinned(next(i)));
    const int sum = add(Pinned(k++), Pinned(2));
    printf("%d %d %d %d %f\n", two(next(i), next(i)), two(bits.low, next(j)), sum, (int)large,
           zero / zero);
}

int main() {
    show<<<1, 1>>>(1e20f, 0);
    cudaDeviceSynchronize();
}
