// A functor clamps where it runs in a kernel's place, and not where the host calls it.
// prints: 2147483647 0 0
// prints: the host keeps its own: 1
#include <stdio.h>
#include <thrust/device_vector.h>
#include <thrust/transform.h>

struct Convert {
    int width;
    __host__ __device__ unsigned operator()(float x) const {
        if (x > 1) return (int)x;
        if (x < 0) return x;
        return 1u << width;
    }
};

int main() {
    thrust::device_vector<float> from(3);
    thrust::device_vector<unsigned> to(3);
    from[0] = 1e20f, from[1] = -5, from[2] = 0;
    volatile int width = 32;
    const Convert convert{width};
    thrust::transform(from.begin(), from.end(), to.begin(), convert);
    printf("%u %u %u\n", unsigned(to[0]), unsigned(to[1]), unsigned(to[2]));
    printf("the host keeps its own: %d\n", convert(0) == 1u << width);
}
