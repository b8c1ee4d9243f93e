// Arithmetic and conversions that name their rounding: to the nearest (_rn), toward zero (_rz),
// up (_ru) or down (_rd).

extern "C" int fesetround(int) noexcept;

namespace __kd {
// <fenv.h>'s values.
#if defined(__aarch64__)
enum class Rounding { rn = 0, ru = 0x400000, rd = 0x800000, rz = 0xc00000 };
#elif defined(__x86_64__)
enum class Rounding { rn = 0, rd = 0x400, ru = 0x800, rz = 0xc00 };
#else
#error "the simulator needs an x86-64 or an AArch64 processor"
#endif

enum class Operation { Add, Subtract, Multiply, Divide, Root, Fused, Convert };

template <Operation Which, typename Result, typename Real>
KD_UNWATCHED inline Result compute(Real x, Real y, Real z) {
    if constexpr (Which == Operation::Add) return x + y;
    if constexpr (Which == Operation::Subtract) return x - y;
    if constexpr (Which == Operation::Multiply) return x * y;
    if constexpr (Which == Operation::Divide) return x / y;
    if constexpr (Which == Operation::Root) return sqrt(x);
    if constexpr (Which == Operation::Fused) return fma(x, y, z);
    if constexpr (Which == Operation::Convert) return Result(x);
}

template <Rounding Mode, Operation Which, typename Result, typename Real>
KD_UNWATCHED inline Result rounded(Real x, Real y = 0, Real z = 0) {
    if constexpr (Mode == Rounding::rn) return compute<Which, Result>(x, y, z);
    // Volatile, so that the compiler computes between the two changes of mode.
    const volatile Real first = x, second = y, third = z;
    fesetround(int(Mode));
    const volatile Result result = compute<Which, Result, Real>(first, second, third);
    fesetround(int(Rounding::rn));
    return result;
}

template <Rounding Mode>
KD_UNWATCHED inline double whole(double x) {
    return Mode == Rounding::rn   ? rint(x)
           : Mode == Rounding::rz ? trunc(x)
           : Mode == Rounding::ru ? ceil(x)
                                  : floor(x);
}

// A GPU gives the nearest integer that the type has. For a NaN it gives 0, or only the top bit if
// either type has 64 bits.
template <typename Integer, typename Real>
KD_UNWATCHED constexpr Integer saturated(Real x) noexcept {
    constexpr Integer top = Integer(1ull << (8 * sizeof(Integer) - 1));
    constexpr Integer lowest = top < 0 ? top : 0, highest = Integer(~lowest);
    if (x != x) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top : 0;
    return x <= Real(lowest) ? lowest : x >= Real(highest) ? highest : Integer(x);
}
template <typename Integer, Rounding Mode, typename Real>
KD_UNWATCHED inline Integer to_integer(Real x) {
    return saturated<Integer>(Real(whole<Mode>(x)));
}
}  // namespace __kd

#define KD_EACH_ROUNDING(DEFINE, ...)                                                              \
    DEFINE(rn, __VA_ARGS__) DEFINE(rz, __VA_ARGS__) DEFINE(ru, __VA_ARGS__) DEFINE(rd, __VA_ARGS__)

#define KD_ROUNDED(mode, name, which, Result, parameters, ...)                                     \
    KD_PURE Result name##_##mode parameters {                                                      \
        return __kd::rounded<__kd::Rounding::mode, __kd::Operation::which, Result>(__VA_ARGS__);   \
    }
#define KD_ARITHMETIC(mode, prefix, fused, Real)                                                   \
    KD_ROUNDED(mode, prefix##add, Add, Real, (Real x, Real y), x, y)                               \
    KD_ROUNDED(mode, prefix##sub, Subtract, Real, (Real x, Real y), x, y)                          \
    KD_ROUNDED(mode, prefix##mul, Multiply, Real, (Real x, Real y), x, y)                          \
    KD_ROUNDED(mode, prefix##div, Divide, Real, (Real x, Real y), x, y)                            \
    KD_ROUNDED(mode, prefix##rcp, Divide, Real, (Real x), Real(1), x)                              \
    KD_ROUNDED(mode, prefix##sqrt, Root, Real, (Real x), x)                                        \
    KD_ROUNDED(mode, fused, Fused, Real, (Real x, Real y, Real z), x, y, z)
KD_EACH_ROUNDING(KD_ARITHMETIC, __f, __fmaf, float)
KD_EACH_ROUNDING(KD_ARITHMETIC, __d, __fma, double)
KD_EACH_ROUNDING(KD_ROUNDED, __fmaf_ieee, Fused, float, (float x, float y, float z), x, y, z)
KD_EACH_ROUNDING(KD_ROUNDED, __double2float, Convert, float, (double x), x)
KD_PURE float __frsqrt_rn(float x) {
    return 1 / __builtin_sqrtl(x);
}

// A long double holds every integer exactly.
#define KD_CONVERSIONS(mode, name, Integer)                                                        \
    KD_ROUNDED(mode, __##name##2float, Convert, float, (Integer x), __kd::Wide(x))                 \
    KD_ROUNDED(mode, __##name##2double, Convert, double, (Integer x), __kd::Wide(x))               \
    KD_PURE Integer __float2##name##_##mode(float x) {                                             \
        return __kd::to_integer<Integer, __kd::Rounding::mode>(x);                                 \
    }                                                                                              \
    KD_PURE Integer __double2##name##_##mode(double x) {                                           \
        return __kd::to_integer<Integer, __kd::Rounding::mode>(x);                                 \
    }
KD_EACH_ROUNDING(KD_CONVERSIONS, int, int)
KD_EACH_ROUNDING(KD_CONVERSIONS, uint, unsigned)
KD_EACH_ROUNDING(KD_CONVERSIONS, ll, __kd::i64)
KD_EACH_ROUNDING(KD_CONVERSIONS, ull, __kd::u64)
