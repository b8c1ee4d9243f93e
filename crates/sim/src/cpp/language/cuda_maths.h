// The mathematics that CUDA adds to C's. It is computed in long double, and rounded once.
//
// What a noexcept function calls is noexcept too, or clang would bring in std::terminate.

namespace __kd {
using Wide = long double;
constexpr Wide WIDE_PI = 3.14159265358979323846264338327950288L;
constexpr Wide ROOT_OF_PI = 1.77245385090551602729816748334114518L;
constexpr Wide ROOT_OF_2 = 1.41421356237309504880168872420969808L;

// The angle is reduced before it is multiplied by pi, so that whole turns give exactly 0.
KD_PURE Wide sine_of_half_turns(Wide x) noexcept {
    const Wide turn = __builtin_remainderl(x, 2), size = __builtin_fabsl(turn);
    const Wide sine = __builtin_sinl(WIDE_PI * (size > 0.5L ? 1 - size : size));
    return __builtin_copysignl(sine, sine == 0 ? x : turn);
}
KD_PURE Wide cosine_of_half_turns(Wide x) noexcept {
    return __builtin_sinl(WIDE_PI * (0.5L - __builtin_fabsl(__builtin_remainderl(x, 2))));
}

KD_PURE Wide scaled_erfc(Wide x) noexcept {
    if (x < 30) return __builtin_expl(x * x) * __builtin_erfcl(x);
    Wide sum = 1, term = 1;  // the asymptotic series
    for (int k = 1; k < 10; ++k) sum += term *= (1 - 2 * k) / (2 * x * x);
    return sum / (x * ROOT_OF_PI);
}

// Newton's method, for |y| <= 1/2.
KD_PURE Wide inverse_of_small_erf(Wide y) noexcept {
    Wide x = y * ROOT_OF_PI / 2;
    for (int step = 0; step < 4 && y != 0; ++step)
        x -= (__builtin_erfl(x) - y) * __builtin_expl(x * x) * ROOT_OF_PI / 2;
    return x;
}
// Newton's method on log(erfc), which stays well scaled far into the tail.
KD_PURE Wide inverse_of_erfc(Wide y) noexcept {
    if (y > 1.5L) return -inverse_of_erfc(2 - y);
    if (y >= 0.5L) return inverse_of_small_erf(1 - y);
    Wide x = __builtin_sqrtl(-__builtin_logl(y));
    for (int step = 0; step < 6 && y != 0; ++step) {
        const Wide tail = __builtin_erfcl(x);
        x += __builtin_logl(tail / y) * tail * __builtin_expl(x * x) * ROOT_OF_PI / 2;
    }
    return x;
}
KD_PURE Wide inverse_of_erf(Wide y) noexcept {
    const Wide size = __builtin_fabsl(y);
    return size <= 0.5L ? inverse_of_small_erf(y)
                        : __builtin_copysignl(inverse_of_erfc(1 - size), y);
}

// The power series of the modified Bessel function of order 0 or 1.
KD_PURE Wide modified_bessel(int order, Wide x) noexcept {
    Wide term = order ? x / 2 : 1, sum = x == x ? 0 : x;
    for (int k = 1; sum + term != sum && sum == sum; ++k) {
        sum += term;
        term *= x * x / 4 / (k * (k + order));
    }
    return sum;
}

// Its loads are the kernel's.
template <typename Real>
inline Wide length(int count, const Real* items) {
    Wide so_far = 0;
    for (int i = 0; i < count; ++i) so_far = __builtin_hypotl(so_far, items[i]);
    return so_far;
}
KD_PURE Wide length(Wide x, Wide y, Wide z = 0, Wide w = 0) {
    return __builtin_hypotl(__builtin_hypotl(x, y), __builtin_hypotl(z, w));
}
}  // namespace __kd

// These have C's linkage, for glibc declares more of them with each version.
#define KD_ADDITION(name, value)                                                                   \
    extern "C" inline double name(double x) noexcept {                                             \
        return value;                                                                              \
    }                                                                                              \
    extern "C" inline float name##f(float x) noexcept {                                            \
        return value;                                                                              \
    }                                                                                              \
    KD_FOR_FLOAT(float) name(Real x) {                                                             \
        return name##f(x);                                                                         \
    }
KD_ADDITION(rsqrt, 1 / sqrt(x))
KD_ADDITION(rcbrt, 1 / __builtin_cbrtl(x))
KD_ADDITION(sinpi, __kd::sine_of_half_turns(x))
KD_ADDITION(cospi, __kd::cosine_of_half_turns(x))
KD_ADDITION(erfcx, __kd::scaled_erfc(x))
KD_ADDITION(erfinv, __kd::inverse_of_erf(x))
KD_ADDITION(erfcinv, __kd::inverse_of_erfc(x))
KD_ADDITION(normcdf, __builtin_erfcl(-x / __kd::ROOT_OF_2) / 2)
KD_ADDITION(normcdfinv, 0 - __kd::ROOT_OF_2 * __kd::inverse_of_erfc(2.0L * x))
KD_ADDITION(cyl_bessel_i0, __kd::modified_bessel(0, x))
KD_ADDITION(cyl_bessel_i1, __kd::modified_bessel(1, x))

#define KD_LENGTHS(f, Real)                                                                        \
    KD_PURE Real rhypot##f(Real x, Real y) {                                                       \
        return 1 / __kd::length(x, y);                                                             \
    }                                                                                              \
    KD_PURE Real norm3d##f(Real x, Real y, Real z) {                                               \
        return __kd::length(x, y, z);                                                              \
    }                                                                                              \
    KD_PURE Real rnorm3d##f(Real x, Real y, Real z) {                                              \
        return 1 / __kd::length(x, y, z);                                                          \
    }                                                                                              \
    KD_PURE Real norm4d##f(Real x, Real y, Real z, Real w) {                                       \
        return __kd::length(x, y, z, w);                                                           \
    }                                                                                              \
    KD_PURE Real rnorm4d##f(Real x, Real y, Real z, Real w) {                                      \
        return 1 / __kd::length(x, y, z, w);                                                       \
    }                                                                                              \
    KD_BUILT_IN Real norm##f(int count, const Real* items) {                                       \
        return __kd::length(count, items);                                                         \
    }                                                                                              \
    KD_BUILT_IN Real rnorm##f(int count, const Real* items) {                                      \
        return 1 / __kd::length(count, items);                                                     \
    }
KD_LENGTHS(, double)
KD_LENGTHS(f, float)

#define KD_SINCOSPI(name, Real)                                                                    \
    KD_BUILT_IN void name(Real x, Real* sine, Real* cosine) {                                      \
        *sine = sinpi(x);                                                                          \
        *cosine = cospi(x);                                                                        \
    }
KD_SINCOSPI(sincospi, double)
KD_SINCOSPI(sincospi, float)
KD_SINCOSPI(sincospif, float)

// A GPU's fast forms are less exact than these. glibc declares the same names, and defines none.
#define KD_FAST(name)                                                                              \
    extern "C" inline float __##name(float x) noexcept {                                           \
        return name(x);                                                                            \
    }
KD_FAST(expf)
KD_FAST(exp10f)
KD_FAST(logf)
KD_FAST(log2f)
KD_FAST(log10f)
KD_FAST(sinf)
KD_FAST(cosf)
KD_FAST(tanf)
KD_FAST(tanhf)
extern "C" inline void __sincosf(float x, float* sine, float* cosine) noexcept {
    *sine = sinf(x);
    *cosine = cosf(x);
}
// A GPU multiplies y by the logarithm of x, so even 0 to the power of 0 is a NaN.
extern "C" KD_UNWATCHED inline float __powf(float x, float y) noexcept {
    return __builtin_isnan(y * log2f(x)) ? __builtin_nanf("") : powf(fabsf(x), y);
}
// A GPU multiplies by the reciprocal, which is 0 beyond 2^126.
KD_PURE float __fdividef(float x, float y) {
    return fabsf(y) > 0x1p126f ? x * copysignf(0, y) : x / y;
}
KD_PURE float fdividef(float x, float y) {
    return x / y;
}
KD_PURE double fdivide(double x, double y) {
    return x / y;
}
KD_PURE float __saturatef(float x) {
    return x >= 1 ? 1 : x > 0 ? x : 0;
}
