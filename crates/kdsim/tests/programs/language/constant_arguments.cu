// nvcc takes a method's object last only if two arguments are no constants. Whether a name is one
// depends on its own declaration, and not on others of that name.
// prints: 110 210 110 210 110 210 110 210 210 110 110 110 110
#include <cstdio>

constexpr int N = 0;
namespace state {
__device__ int level = 0;
}
struct Box {
    int inside;
    __device__ int with(int x, int y) const { return 100 * inside + 10 * x + y; }
};
// It shares only its name with the method.
__device__ int with(int x, const int& y);
__device__ int prototype(int N);

#define CALL(argument)                                                                             \
    [&] {                                                                                          \
        int i = 1;                                                                                 \
        return Box{i}.with(i++, argument);                                                         \
    }()

__device__ int parameter(int N) {
    return CALL(N);
}
__device__ int defaulted(const int N = 0) {
    return CALL(N);
}
template <int N>
__device__ int of_template() {
    return CALL(N);
}
struct Member {
    const int fixed = 0;
    __device__ int get() const { return CALL(fixed); }
};

__global__ void compute(int* out) {
    *out++ = CALL(N);
    *out++ = parameter(0);
    *out++ = of_template<0>();
    {
        for (int N = 0; N < 1; ++N) *out++ = CALL(N);
    }
    *out++ = CALL(N);
    *out++ = defaulted();
    const int derived = N;
    *out++ = CALL(derived);
    *out++ = Member{}.get();
    *out++ = CALL(state::level);
    {
        enum { level };
        *out++ = CALL(level);
    }
    int N = 0;
    {
        constexpr int N = 0;
        *out++ = CALL(N);
    }
    *out++ = CALL(::N);
    *out++ = CALL(0) + N;
}

int main() {
    int* out;
    cudaMallocManaged(&out, 13 * sizeof(int));
    compute<<<1, 1>>>(out);
    cudaDeviceSynchronize();
    for (int i = 0; i < 13; ++i) printf("%d%c", out[i], i < 12 ? ' ' : '\n');
}
