// A call of a template's base keeps nvcc's order, however it reaches its object.
// prints: 12 12 12 12 12 12 12 12 12
#include <cstdio>

__device__ int next(int& i) {
    return i++;
}

struct Digits {
    int base = 10;
    __device__ int join(int a, int b) const { return base * a + b; }
};
struct Base : Digits {
    Digits member;
    template <typename T>
    __device__ int generic(T a, const T& b) const {
        return join(a, b);
    }
    __device__ static int decimal(int a, int b) { return 10 * a + b; }
};

template <typename Inner>
struct Layer : Inner {
    using Inner::join;
    __device__ int qualified(int i) const { return Inner::join(next(i), next(i)); }
    __device__ int by_own_name(int i) const { return Layer::join(next(i), next(i)); }
    __device__ int unqualified(int i) const { return join(next(i), next(i)); }
    __device__ int templated(int i) const { return Inner::template generic<int>(next(i), next(i)); }
    __device__ int of_member(int i) const { return Inner::member.join(next(i), next(i)); }
    __device__ int in_lambda(int i) const {
        return [&] { return Inner::join(next(i), next(i)); }();
    }
    __device__ int without_this(int one) const {
        return [](int i) { return Inner::decimal(next(i), next(i)); }(one);
    }
    __device__ static int without_object(int i) { return Inner::decimal(next(i), next(i)); }
    __device__ int defined_later(int i) const;
};
template <typename Inner>
__device__ int Layer<Inner>::defined_later(int i) const {
    return Inner::join(next(i), next(i));
}

__global__ void show(int one) {
    const Layer<Base> it{};
    printf("%d %d %d %d %d %d %d %d %d\n", it.qualified(one), it.by_own_name(one),
           it.unqualified(one), it.templated(one), it.of_member(one), it.in_lambda(one),
           it.without_this(one), it.without_object(one), it.defined_later(one));
}

int main() {
    show<<<1, 1>>>(1);
    cudaDeviceSynchronize();
}
