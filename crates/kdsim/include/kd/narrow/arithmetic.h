// Arithmetic on a 16-bit type and on its pair. This is included once for each format.
//
// Each result is computed in double and rounded once. A GPU's transcendental functions, and
// its fusing of a product with a sum that follows, may give another last bit.

#define KD_ROUNDED(value) __kd::reinterpret<KD_ONE>(KD_FORMAT::narrow(value))
#define KD_OF_ONE(name, name2, value)                                                              \
    KD_PURE KD_ONE name(KD_ONE a) {                                                                \
        const double x = float(a);                                                                 \
        return KD_ROUNDED(value);                                                                  \
    }                                                                                              \
    KD_INTRINSIC(KD_TWO name2(KD_TWO a), {name(a.x), name(a.y)})
#define KD_OF_TWO(name, name2, value)                                                              \
    KD_PURE KD_ONE name(KD_ONE a, KD_ONE b) {                                                      \
        const double x = float(a), y = float(b);                                                   \
        return KD_ROUNDED(value);                                                                  \
    }                                                                                              \
    KD_INTRINSIC(KD_TWO name2(KD_TWO a, KD_TWO b), {name(a.x, b.x), name(a.y, b.y)})
#define KD_OF_THREE(name, name2, value)                                                            \
    KD_PURE KD_ONE name(KD_ONE a, KD_ONE b, KD_ONE c) {                                            \
        const KD_ONE fused =                                                                       \
            KD_ROUNDED(__kd::fused_before_narrowing(float(a), float(b), float(c)));                \
        return value;                                                                              \
    }                                                                                              \
    KD_INTRINSIC(KD_TWO name2(KD_TWO a, KD_TWO b, KD_TWO c),                                       \
                 {name(a.x, b.x, c.x), name(a.y, b.y, c.y)})
#define KD_FUNCTION(name, value) KD_OF_ONE(h##name, h2##name, value)
#define KD_OPERATION(name, op)                                                                     \
    KD_OF_TWO(name, name##2, x op y)                                                               \
    KD_OF_TWO(name##_rn, name##2_rn, x op y)                                                       \
    KD_OF_TWO(name##_sat, name##2_sat, __saturatef(name(a, b)))

// For pairs: 1 or 0 in each half, all bits or none in each half, and whether both hold.
#define KD_COMPARISON(name, holds)                                                                 \
    KD_PURE bool __h##name(KD_ONE a, KD_ONE b) {                                                   \
        const float x = a, y = b;                                                                  \
        return holds;                                                                              \
    }                                                                                              \
    KD_INTRINSIC(KD_TWO __h##name##2(KD_TWO a, KD_TWO b),                                          \
                 {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))})                         \
    KD_INTRINSIC(unsigned __h##name##2_mask(KD_TWO a, KD_TWO b),                                   \
                 0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y))                \
    KD_INTRINSIC(bool __hb##name##2(KD_TWO a, KD_TWO b), __h##name(a.x, b.x) && __h##name(a.y, b.y))
// The form that ends in u also holds if either is a NaN.
#define KD_COMPARISONS(name, op)                                                                   \
    KD_COMPARISON(name, x == x && y == y && x op y)                                                \
    KD_COMPARISON(name##u, x != x || y != y || x op y)

#define KD_OPERATOR(Type, op, function)                                                            \
    KD_INTRINSIC(Type operator op(Type a, Type b), function(a, b))                                 \
    KD_BUILT_IN Type& operator op## = (Type & a, Type b) {                                         \
        return a = function(a, b);                                                                 \
    }
#define KD_STEP(Type, op, by)                                                                      \
    KD_BUILT_IN Type& operator op(Type& a) {                                                       \
        return a += by;                                                                            \
    }                                                                                              \
    KD_BUILT_IN Type operator op(Type& a, int) {                                                   \
        const Type old = a;                                                                        \
        a = old + by;                                                                              \
        return old;                                                                                \
    }
#define KD_RELATION(op, name)                                                                      \
    KD_INTRINSIC(bool operator op(KD_ONE a, KD_ONE b), __h##name(a, b))                            \
    KD_INTRINSIC(bool operator op(KD_TWO a, KD_TWO b), __hb##name##2(a, b))

// clang-format off
KD_OPERATION(__hadd, +) KD_OPERATION(__hsub, -) KD_OPERATION(__hmul, *)
KD_OF_TWO(__hdiv, __h2div, x / y)
KD_OF_ONE(__hneg, __hneg2, -x) KD_OF_ONE(__habs, __habs2, ::fabs(x))
KD_OF_TWO(__hmax, __hmax2, __kd::larger(x, y))
KD_OF_TWO(__hmin, __hmin2, __kd::smaller(x, y))
KD_OF_TWO(__hmax_nan, __hmax2_nan, x != x || y != y ? x + y : __kd::larger(x, y))
KD_OF_TWO(__hmin_nan, __hmin2_nan, x != x || y != y ? x + y : __kd::smaller(x, y))
KD_OF_THREE(__hfma, __hfma2, fused)
KD_OF_THREE(__hfma_sat, __hfma2_sat, __saturatef(fused))
KD_OF_THREE(__hfma_relu, __hfma2_relu, __hmax_nan(fused, KD_ONE(0)))
KD_INTRINSIC(KD_TWO __hcmadd(KD_TWO a, KD_TWO b, KD_TWO c),
             {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),
              __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))})

KD_FUNCTION(ceil, ::ceil(x)) KD_FUNCTION(floor, ::floor(x))
KD_FUNCTION(rint, ::rint(x)) KD_FUNCTION(trunc, ::trunc(x))
KD_FUNCTION(sqrt, ::sqrt(x)) KD_FUNCTION(rsqrt, ::rsqrt(x)) KD_FUNCTION(rcp, 1 / x)
KD_FUNCTION(exp, ::exp(x)) KD_FUNCTION(exp2, ::exp2(x)) KD_FUNCTION(exp10, ::exp10(x))
KD_FUNCTION(log, ::log(x)) KD_FUNCTION(log2, ::log2(x)) KD_FUNCTION(log10, ::log10(x))
KD_FUNCTION(sin, ::sin(x)) KD_FUNCTION(cos, ::cos(x))
KD_FUNCTION(tanh, ::tanh(x)) KD_FUNCTION(tanh_approx, ::tanh(x))

KD_COMPARISONS(eq, ==) KD_COMPARISONS(lt, <) KD_COMPARISONS(le, <=)
KD_COMPARISONS(ne, !=) KD_COMPARISONS(gt, >) KD_COMPARISONS(ge, >=)
KD_INTRINSIC(bool __hisnan(KD_ONE a), __hneu(a, a))
KD_INTRINSIC(KD_TWO __hisnan2(KD_TWO a), __hneu2(a, a))
KD_INTRINSIC(int __hisinf(KD_ONE a), __builtin_isinf_sign(float(a)))

KD_OPERATOR(KD_ONE, +, __hadd) KD_OPERATOR(KD_TWO, +, __hadd2)
KD_OPERATOR(KD_ONE, -, __hsub) KD_OPERATOR(KD_TWO, -, __hsub2)
KD_OPERATOR(KD_ONE, *, __hmul) KD_OPERATOR(KD_TWO, *, __hmul2)
KD_OPERATOR(KD_ONE, /, __hdiv) KD_OPERATOR(KD_TWO, /, __h2div)
KD_STEP(KD_ONE, ++, KD_ONE(1)) KD_STEP(KD_TWO, ++, KD_TWO(1, 1))
KD_STEP(KD_ONE, --, KD_ONE(-1)) KD_STEP(KD_TWO, --, KD_TWO(-1, -1))
KD_INTRINSIC(KD_ONE operator+(KD_ONE a), a) KD_INTRINSIC(KD_ONE operator-(KD_ONE a), __hneg(a))
KD_INTRINSIC(KD_TWO operator+(KD_TWO a), a) KD_INTRINSIC(KD_TWO operator-(KD_TWO a), __hneg2(a))
KD_RELATION(==, eq) KD_RELATION(<, lt) KD_RELATION(<=, le)
KD_RELATION(!=, neu) KD_RELATION(>, gt) KD_RELATION(>=, ge)

KD_BUILT_IN KD_ONE atomicAdd(KD_ONE* address, KD_ONE value) {
    // clang-format on
    const auto add = [&](unsigned short old) {
        return __kd::reinterpret<unsigned short>(__kd::reinterpret<KD_ONE>(old) + value);
    };
    return __kd::reinterpret<KD_ONE>(
        __kd::atomically(reinterpret_cast<unsigned short*>(address), add));
}
KD_BUILT_IN KD_TWO atomicAdd(KD_TWO* address, KD_TWO value) {
    using Raw = KD_RAW(KD_TWO);
    const auto add = [&](unsigned old) {
        return __kd::reinterpret<unsigned, Raw>(KD_TWO(__kd::reinterpret<Raw>(old)) + value);
    };
    return __kd::reinterpret<Raw>(__kd::atomically(reinterpret_cast<unsigned*>(address), add));
}
