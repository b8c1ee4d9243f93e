// A GPU clamps a float that does not fit its integer, and a shift by the whole width or more. C++
// leaves both undefined, so clamping.rs puts these into the user's expressions. None needs to know
// where an operand ends, and whatever is no plain number goes through as it is.

// For a helper that is put into the user's expressions.
#ifdef KD_UNCHECKED
#define KD_MENDS __attribute__((always_inline)) constexpr
#else
#define KD_MENDS KD_UNWATCHED constexpr
#endif

namespace __kd {
#ifdef KD_HOST
// True while a library runs functors in a kernel's place.
inline thread_local bool in_device_code = false;
#else
constexpr bool in_device_code = true;
#endif

// A function or a lambda may be the host's as well, and then keeps the host's arithmetic.
KD_MENDS bool is_on_host() noexcept {
    return !__builtin_is_constant_evaluated() && !in_device_code;
}

template <bool Holds>
struct When {};
template <>
struct When<true> : Identity<int> {};
template <bool Holds>
using If = typename When<Holds>::Is;

enum class Sort { Integer, Real, OtherScalar, Other };
template <typename T>
constexpr Sort sort_of = __is_enum(T) ? Sort::OtherScalar : Sort::Other;
template <typename T>
constexpr Sort sort_of<T&> = sort_of<T>;
template <typename T>
constexpr Sort sort_of<const T> = sort_of<T>;
template <typename T>
constexpr Sort sort_of<volatile T> = sort_of<T>;
template <typename T>
constexpr Sort sort_of<const volatile T> = sort_of<T>;
#define KD_SORT(sort, T)                                                                           \
    template <>                                                                                    \
    inline constexpr Sort sort_of<T> = Sort::sort;
#define KD_INTEGERS(T) KD_SORT(Integer, signed T) KD_SORT(Integer, unsigned T)
// clang-format off
KD_INTEGERS(char) KD_INTEGERS(short) KD_INTEGERS(int) KD_INTEGERS(long) KD_INTEGERS(long long)
KD_SORT(Integer, char) KD_SORT(Real, float) KD_SORT(Real, double) KD_SORT(OtherScalar, bool)

template <typename T>
constexpr bool is_integer = sort_of<T> == Sort::Integer;
// clang-format on
template <typename T>
constexpr bool is_real = sort_of<T> == Sort::Real;
// These are taken by value, so that the user's line loads them, and a bit-field will do.
template <typename T>
constexpr bool is_scalar = sort_of<T> != Sort::Other;

// What a cast gives on a GPU, which makes a char or a short by way of 32 bits.
template <typename To, typename From>
KD_MENDS To converted(From x) noexcept {
    if constexpr (!is_integer<To> || !is_real<From>)
        return To(x);
    else if (is_on_host())
        return To(x);
    else if constexpr (sizeof(To) >= 4)
        return saturated<To>(x);
    else
        return To(-1) < 0 ? To(saturated<int>(x)) : To(saturated<u32>(x));
}

// `(T)x` becomes `(T)(Via<T>::Is)x`.
template <typename To>
struct Converted {
    To value;
    template <typename From, If<is_scalar<From>> = 0>
    KD_MENDS Converted(From x) noexcept : value(converted<To>(x)) {}
    template <typename From, If<!is_scalar<From>> = 0>
    constexpr Converted(From&& x) : value((To) static_cast<From&&>(x)) {}
    KD_MENDS operator To() const noexcept { return value; }
};
template <typename To, bool = is_integer<To>>
struct Via : Identity<To> {};
template <typename To>
struct Via<To, true> : Identity<Converted<To>> {};
template <typename To>
struct Via<To&, true> : Identity<To&> {};

// `int i = x` becomes `int i = Implicit{} = x`, and `i += x` likewise.
template <typename Real>
struct Converting {
    Real value;
    template <typename To, If<is_scalar<To>> = 0>
    KD_MENDS operator To() const noexcept {
        return converted<To>(value);
    }
};
struct Implicit {
    template <typename T, If<is_scalar<T>> = 0>
    KD_MENDS auto operator=(T x) const noexcept {
        if constexpr (is_real<T>)
            return Converting<T>{x};
        else
            return x;
    }
    template <typename T, If<!is_scalar<T>> = 0>
    constexpr T&& operator=(T&& x) const noexcept {
        return static_cast<T&&>(x);
    }
};
template <typename T>
T plain(T);
// clang-format off
#define KD_UPDATE(sign)                                                                            \
    template <typename T, typename Real>                                                           \
    constexpr decltype(auto) operator sign##=(T&& target, Converting<Real> x) {                    \
        if constexpr (is_integer<T>)                                                               \
            return target = converted<decltype(plain(target))>(target sign x.value);               \
        else                                                                                       \
            return static_cast<T&&>(target) sign##= Real(x.value);                                 \
    }
KD_UPDATE(+)
KD_UPDATE(-)
KD_UPDATE(*)
KD_UPDATE(/)
// clang-format on

// A GPU reads the low 32 bits of the count, with no sign.
template <typename Integer>
KD_MENDS Integer shifted_left(Integer x, u32 count) noexcept {
    return count < 8 * sizeof x || is_on_host() ? Bits<sizeof x>(x) << count : 0;
}
template <typename Integer>
KD_MENDS Integer shifted_right(Integer x, u32 count) noexcept {
    return count < 8 * sizeof x || is_on_host() ? x >> count : x < 0 ? -1 : 0;
}

// `x >> n` becomes `x << Shift() >> n`, and `x >>= n` becomes `x >>= Shift() = n`.
template <typename T>
struct Shifting {
    T value;
};
struct Shift {
    template <typename T, If<is_scalar<T>> = 0>
    KD_MENDS Shifting<T> operator=(T count) const noexcept {
        return {count};
    }
    template <typename T, If<!is_scalar<T>> = 0>
    constexpr T&& operator=(T&& count) const noexcept {
        return static_cast<T&&>(count);
    }
};
// An enumeration may have operators of its own.
template <typename T, If<is_scalar<T>> = 0>
KD_MENDS auto operator<<(T x, Shift) noexcept {
    if constexpr (__is_enum(T))
        return x;
    else
        return Shifting<T>{x};
}
template <typename T, If<!is_scalar<T>> = 0>
constexpr T&& operator<<(T&& x, Shift) noexcept {
    return static_cast<T&&>(x);
}
// clang-format off
#define KD_SHIFT(sign, shifted)                                                                    \
    template <typename T, typename Count, If<is_scalar<Count>> = 0>                                \
    KD_MENDS auto operator sign(Shifting<T> x, Count count) noexcept {                            \
        return shifted(+x.value, u32(count));                                                      \
    }                                                                                              \
    template <typename T, typename Count, If<!is_scalar<Count>> = 0>                               \
    constexpr decltype(auto) operator sign(Shifting<T> x, Count&& count) {                         \
        return T(x.value) sign static_cast<Count&&>(count);                                        \
    }                                                                                              \
    template <typename T, typename Count>                                                          \
    constexpr decltype(auto) operator sign##=(T&& target, Shifting<Count> count) {                 \
        if constexpr (is_integer<T>)                                                               \
            return target = shifted(+target, u32(count.value));                                    \
        else                                                                                       \
            return static_cast<T&&>(target) sign##= Count(count.value);                            \
    }
KD_SHIFT(<<, shifted_left)
KD_SHIFT(>>, shifted_right)
// clang-format on
}  // namespace __kd

#ifndef KD_HOST
// C's own conversions clamp too. compiler.rs keeps the compiler from putting in its built-in ones.
#define KD_CLAMPED(name, Integer, whole, Real)                                                     \
    extern "C" inline Integer name(Real x) noexcept {                                              \
        return __kd::saturated<Integer>(whole(x));                                                 \
    }
#define KD_ALL_CLAMPED(whole)                                                                      \
    KD_CLAMPED(l##whole, long, whole, double)                                                      \
    KD_CLAMPED(l##whole##f, long, whole##f, float)                                                 \
    KD_CLAMPED(ll##whole, long long, whole, double)                                                \
    KD_CLAMPED(ll##whole##f, long long, whole##f, float)
KD_ALL_CLAMPED(rint)
KD_ALL_CLAMPED(round)
// <cmath> calls these for floats.
#define __builtin_lrintf(x) ::__kd::saturated<long>(__builtin_rintf(x))
#define __builtin_llrintf(x) ::__kd::saturated<long long>(__builtin_rintf(x))
#define __builtin_lroundf(x) ::__kd::saturated<long>(__builtin_roundf(x))
#define __builtin_llroundf(x) ::__kd::saturated<long long>(__builtin_roundf(x))
#endif
