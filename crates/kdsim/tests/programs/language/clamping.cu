// Conversions and shifts out of range give what an H200 gives, in checked and unchecked blocks.
// prints: to: -1 255 -1 65535 2147483647 4294967295 9223372036854775807 18446744073709551615
// prints: to: 0 0 0 0 -2147483648 0 -9223372036854775808 0
// prints: to: -5 0 -5 0 -5 0 -5 0
// prints: to: 44 44 300 300 300 300 300 300
// prints: to: 112 112 4464 4464 70000 70000 70000 70000
// prints: to: -1 0 -1 24064 2147483647 3000000000 3000000000 3000000000
// prints: to: -1 0 -1 0 2147483647 2147483648 2147483648 2147483648
// prints: to: 0 0 0 0 0 0 -9223372036854775808 9223372036854775808
// prints: to: -1 255 -1 65535 2147483647 4294967295 9223372036854775807 18446744073709551615
// prints: to: 0 0 0 0 -2147483648 0 -9223372036854775808 0
// prints: to: 0 0 0 0 0 0 0 0
// prints: to: -1 255 -1 65535 2147483647 2147483647 2147483647 2147483647
// prints: to: -1 255 -1 65535 2147483647 4294967295 4294967296 4294967296
// prints: to: 0 0 0 0 -2147483648 2147483648 -9223372036854775808 9223372036854775808
// prints: to: 127 255 32767 60000 60000 60000 60000 60000
// prints: to: -128 0 -300 0 -300 0 -300 0
// prints: to: 0 0 0 0 0 0 -9223372036854775808 9223372036854775808
// prints: to: 127 255 32767 65535 2147483647 4294967295 9223372036854775807 18446744073709551615
// prints: to: -5 0 -5 0 -5 0 -5 0
// prints: casts: 2147483647 2147483647 2147483647 0 0 2147483647 2147483647 1073741823 2147483646 0 0 0
// prints: constants: 2147483647 0 44 2147483647 0
// prints: implicit: 2147483647 2147483647 2147483647 2147483647 2147483647 4294967295 0
// prints: calls: 2147483647 2147483647 2147483647 2147483647 2147483647 0 2147483647
// prints: updates: 2147483647 2147483647 0 2147483647
// prints: shifts: -2147483648 -1 -2147483648 -1
// prints: shifts: 0 -1 0 -1
// prints: shifts: 0 -1 0 -1
// prints: shifts: 0 -1 0 -1
// prints: shifts: 0 -1 0 -1
// prints: shifts: 0 0 0 0
// prints: shifts: 14 3 14 3
// prints: shifts: 0 -1 0 -1
// prints: shifts: 30064771072 0 30064771072 0
// prints: shifts: 0 0 0 0
// prints: shifts: 0 -1 0 -1
// prints: more: 4294967295 0 6 -1 0 0 0 6 33
// prints: 0 blocks differ
// says: of 8192 blocks checked
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

#include "expect.cuh"
#include "results.cuh"

template <typename Real>
__device__ void each_width(Results& show, double value) {
    const Real x = unknown(value);
    show("to", (signed char)x, (unsigned char)x, (short)x, (unsigned short)x, (int)x, (unsigned)x,
         (long long)x, (unsigned long long)x);
}

using Count = unsigned;
template <typename To, typename From>
__device__ To cast(From x) {
    return To(x);
}
template <typename To>
__device__ To returned(float x) {
    return x;
}
__device__ int passed(int x, unsigned y = 0) {
    return x - y;
}
struct Cell {
    int index;
    unsigned low : 4;
    __device__ Cell(float x) : index(x), low(1) {}
};
#define HALVE(x) ((int)(x) / 2)

__device__ void conversions(Results& show, float large, float negative) {
    show("casts", (int)large, int(large), static_cast<int>(large), Count(negative), (Count)-large,
         cast<int>(large), (int)cast<float>(large), HALVE(large), (int)(large)-1,
         (uint32_t)(negative), size_t(negative), unsigned(negative));
    show("constants", (int)1e20f, (unsigned)-5.f, (unsigned char)300.f, (int)INFINITY, (int)NAN);
    int initialised = large * 2, constructed(large), assigned, chosen = large > 0 ? large : 1;
    const int literal = 1e20f;
    const unsigned list[] = {large, negative};
    assigned = floorf(large);
    show("implicit", initialised, constructed, assigned, chosen, literal, list[0], list[1]);
    __shared__ int word;
    word = 0;
    atomicMax(&word, large);
    show("calls", returned<int>(large), (int)returned<float>(large), passed(large, negative), word,
         Cell(large).index, make_uchar2(negative, large).x, [=]() -> int { return large; }());
    int sum = 1, product = 2;
    unsigned difference = 1;
    sum += large, product *= large, difference -= -negative, word /= 1 / large;
    show("updates", sum, product, difference, word);
}

template <typename Integer, typename Width>
__device__ void shifts(Results& show, Integer x, Width width) {
    const Width n = unknown(width);
    Integer left = x, right = x;
    left <<= n, right >>= n;
    show("shifts", x << n, x >> n, left, right);
}

struct Own {
    int bits;
    __device__ int operator<<(int n) const { return bits + n; }
};

__device__ void more_shifts(Results& show, unsigned x, int n) {
    const Cell cell(0);
    show("more", (1u << n) - 1, x << n - 1 >> n, x << 0 | x >> (n - 0), (cell.low << n) - 1,
         x << 32, 1u << 32, (n)&x << n, x << (n & 31), Own{1} << n);
}

__device__ void compute(Results& show) {
    for (const double x : {1e20, -1e20, -5., 300.7, 70000., 3e9, 2147483648., double(NAN)})
        each_width<float>(show, x);
    for (const double x : {1e20, -1e20, -0.9, 2147483647.5, 4294967296., double(NAN)})
        each_width<double>(show, x);
    for (const double x : {60000., -300., double(NAN)}) each_width<__half>(show, x);
    for (const double x : {1e20, -5.}) each_width<__nv_bfloat16>(show, x);
    conversions(show, unknown(1e20f), unknown(-5.f));
    for (const int n : {31, 32, 33, 256, -1}) shifts(show, -7, n);
    shifts(show, 7u, 32);
    shifts(show, 7u, (1ll << 32) + 1);
    shifts(show, -7ll, 64);
    shifts(show, 7ull, 32);
    shifts(show, (unsigned char)7, 32);
    shifts(show, short(-7), 33);
    more_shifts(show, unknown(6), unknown(32));
}
