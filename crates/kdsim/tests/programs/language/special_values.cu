// Where CUDA's functions differ from the C library's, they give what an H200 gives, in checked and
// unchecked blocks.
// prints: negative: 1 1 0 0 1 0 1 0
// prints: negative: 1 1 0 0 1 0 1 0
// prints: rounded: 9223372036854775807 9223372036854775807 9223372036854775807 9223372036854775807 9223372036854775807 9223372036854775807
// prints: rounded: 9223372036854775807 9223372036854775807 9223372036854775807 9223372036854775807 9223372036854775807 9223372036854775807
// prints: rounded: 2 2 3 3 2 3
// prints: rounded: 2 2 3 3 2 3
// prints: powers: 1 1 0 8
// prints: 1%  3 x has 4
// prints: 0 blocks differ
// says: of 8192 blocks checked
#include "expect.cuh"
#include "results.cuh"

template <typename Real>
__device__ void zeros(Results& show) {
    const Real plus = unknown(0.), minus = unknown(-0.);
    show("negative", int(signbit(fmin(plus, minus))), int(signbit(fmin(minus, plus))),
         int(signbit(fmax(plus, minus))), int(signbit(fmax(minus, plus))),
         int(signbit(min(plus, minus))), int(signbit(max(minus, plus))),
         int(signbit(fminf(plus, minus))), int(signbit(fmaxf(minus, plus))));
}

template <typename Real>
__device__ void rounding(Results& show, double value) {
    const Real x = unknown(value);
    show("rounded", lrint(x), llrint(x), lround(x), llround(x), lrintf(x), llroundf(x));
}

__device__ void compute(Results& show) {
    zeros<float>(show);
    zeros<double>(show);
    for (const double x : {1e20, 2.5}) rounding<float>(show, x), rounding<double>(show, x);
    const float zero = unknown(0.f), infinity = unknown(INFINITY);
    show("powers", int(isnan(__powf(zero, zero))), int(isnan(__powf(1, infinity))),
         int(signbit(__powf(-zero, 3))), int(__powf(zero + 2, 3)));
    if (show.prints) printf("has %d\n", printf("%lld%% %*d %s ", 1ll, 2, 3, "x"));
}
