// A NaN that device code computes has a GPU's bits, in checked and unchecked blocks. One that it
// only copies keeps its own.
// prints: made: 1 1 1 1 1 1 1 1
// prints: functions: 1 1 1 1 1 1 1 1 1 1 1
// prints: passed on: 1 1 1 1 1
// prints: forms: 1 1 1 1 1 1 1 1 1 1 1 1 1
// prints: updates: 1 1 1 1 1
// prints: copies: 4294967295 4294967295 4294967295 4294967295 4294967295 4290772992
// prints: rare: 1 1 1 1
// prints: flipped: 4294967295 4290772992
// prints: doubles: 1 1 1 1 1 1 1 1 0 0 0
// prints: halves: 32767 32767 32767 32767
// prints: narrowed: 65024 65365 32256 65472 32767
// prints: unchanged: 4 2 1 7 0 1 6 5 1
// prints: nan nan nan nan nan -nan
// prints: 0 blocks differ
// says: of 8192 blocks checked
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

#include "expect.cuh"
#include "results.cuh"

#define MINUS(a, b) ((a) - (b))
#define TIMES(a, b) ((a) * (b))
using Real = float;
template <typename T>
constexpr T TWO = 2;

__device__ int is_gpus(float x) {
    return __float_as_uint(unknown(x)) == 0x7fffffff;
}
template <typename... Floats>
__device__ void check(Results& show, const char* name, Floats... values) {
    show(name, is_gpus(values)...);
}

struct Ratio {
    float value;
    __device__ Ratio(float x, float y) : value(x / y) {}
    __device__ Ratio operator-(Ratio other) const { return {value - other.value, 1}; }
};
template <typename... T>
__device__ auto product(T... factors) {
    return (factors * ...);
}
__device__ float first(const float* x) {
    return *x;
}

__device__ void forms(Results& show, float zero, float infinity) {
    const float constructed(zero * infinity), listed[] = {zero / zero}, *at = &infinity;
    const float2 pair{infinity - infinity, 0};
    const cuComplex square = cuCmulf({infinity, infinity}, {infinity, infinity});
    check(
        show, "forms", MINUS(infinity, infinity), TIMES(zero, infinity), *(at) - (infinity),
        zero * (Real)*at, (Real)(infinity) - (infinity), constructed, listed[0], pair.x,
        zero == 0 ? zero / zero : 1, (Ratio(1, zero) - Ratio(1, zero)).value,
        product(zero, infinity), [=] { return zero / zero; }(), square.x);
}

__device__ void updates(Results& show, float zero, float infinity) {
    __shared__ float sum, total;
    float difference = infinity, items[] = {zero};
    volatile float quotient = zero;
    sum = total = infinity;
    sum += -infinity, difference -= infinity, items[0] *= infinity, quotient /= zero;
    atomicAdd(&total, -infinity);
    check(show, "updates", sum, difference, items[0], float(quotient), total);
}

// Their NaNs have a sign, but for one that is passed on.
__device__ void doubles(Results& show, double zero, double minus, double given) {
    const auto sign = [](double x) { return int(__double_as_longlong(unknown(x)) < 0); };
    show("doubles", sign(zero / zero), sign(0.0 / 0.0), sign(-(zero / zero * 2)),
         sign(fabs(zero / zero)), sign(sqrt(minus)), sign(log10(minus)), sign(std::acos(minus)),
         sign(tgamma(minus)), sign(given + 1), sign(-given), sign(acos(given)));
}

// The grammar takes several of these for casts or templates, and none may change its meaning.
template <int N>
__device__ void others(Results& show, int a, int b) {
    constexpr float half = 1.f / 2;
    static_assert(half * N == 2);
    const int items[N * 2] = {3, 9}, *at = items;
    struct {
        unsigned low : 3;
    } cell = {2};
    cell.low += a + b;
    const int2 point = {a, b};
    show("unchanged", *(at) + (a), !(a) + (b), (int)(a == (a)&b - 1),
         (int)(half * 3) - (a) + 7 * (a), int(a > b && a < b || b > (a) + 1),
         int(point.x < b && point.y > (a)-1), int(sizeof(a) + b), int(cell.low),
         int(sizeof(half * half) == 4));
}

__device__ void compute(Results& show) {
    const float zero = unknown(0.f), infinity = unknown(INFINITY), minus = unknown(-2.f);
    const float big = expf(unknown(100.f)), odd = __uint_as_float(unknown(~0u));
    check(show, "made", zero / zero, infinity - infinity, infinity * zero, big / big,
          -(zero / zero), 1 - zero / zero, 1 - logf(minus), 2 * sqrtf(minus));
    check(show, "functions", sqrtf(minus), logf(minus), std::sqrt(minus), acosf(minus),
          sinf(infinity), powf(minus, zero + 0.5f), rsqrtf(minus), __logf(minus),
          __fdividef(zero, zero), fmaf(infinity, zero, minus), __fadd_rz(infinity, -infinity));
    check(show, "passed on", odd + 1, odd * minus, minus - odd, expf(odd), floorf(odd));
    forms(show, zero, infinity);
    updates(show, zero, infinity);
    const float* const at = &odd;
    show("copies", __float_as_uint(odd), __float_as_uint(first(at)), __float_as_uint((Real)*at),
         __float_as_uint(zero == 0 ? odd : odd + 1), __float_as_uint(make_float2(odd, 1).x),
         unknown(0xffc00000u) + 0);
    const __half small = zero;
    const __nv_bfloat16 coarse = zero;
    float sine, cosine;
    sincosf(infinity, &sine, &cosine);
    check(show, "rare", sine, cosine, TWO<float> * infinity * zero, __half2float(small / small));
    // Only a logarithm that has no other use is negated by its sign bit.
    const float flipped = unknown(-logf(unknown(-2.f)));
    show("flipped", __float_as_uint(flipped), __float_as_uint(unknown(-NAN)));
    doubles(show, unknown(0.), unknown(-2.), unknown(double(NAN)));
    show("halves", __half_as_ushort(small / small), __half_as_ushort(__float2half(zero / zero)),
         __bfloat16_as_ushort(coarse / coarse), __half_as_ushort(hsqrt(__half(minus))));
    const double none = unknown(0.) / unknown(0.);
    const double marked = __longlong_as_double(unknown(0xfff5555555555555));
    show("narrowed", __half_as_ushort(__double2half(none)), __half_as_ushort(__half(marked)),
         __half_as_ushort(__double2half(unknown(double(NAN)))),
         __bfloat16_as_ushort(__double2bfloat16(none)), __half_as_ushort(__float2half(odd)));
    others<4>(show, unknown(1), unknown(2));
    if (show.prints)
        printf("%f %f %f %f %f %f\n", zero / zero, logf(minus), zero / zero * 100.0,
               float(small / small), big / big, unknown(0.) / unknown(0.));
}
