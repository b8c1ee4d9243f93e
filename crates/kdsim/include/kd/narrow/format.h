// The bits of the two 16-bit formats, which differ only in how many hold the fraction.
#pragma once

namespace __kd {
template <int FractionBits>
struct Narrow {
    using Word = unsigned short;
    static constexpr Word sign = 0x8000, not_a_number = 0x7fff;
    static constexpr Word infinity = 0x7fff >> FractionBits << FractionBits;
    static constexpr int bias = (1 << (14 - FractionBits)) - 1;

    KD_UNWATCHED static float widen(Word bits) {
        if constexpr (bias == 127) return reinterpret<float>(u32(bits) << 16);
        const u32 size = bits & ~sign, fraction = size << (23 - FractionBits);
        if (size > infinity) return GPU_NAN;
        const float scale = reinterpret<float>(u32(254 - bias) << 23);  // the biases differ
        const u32 wide =
            size == infinity ? 0x7f800000 : reinterpret<u32>(reinterpret<float>(fraction) * scale);
        return reinterpret<float>(wide | u32(bits & sign) << 16);
    }

    template <Rounding Mode = Rounding::rn>
    KD_UNWATCHED static Word narrow(double x) {
        if (x != x) return not_a_number;
        const u64 bits = reinterpret<u64>(x), field = bits >> 52 & 0x7ff;
        const Word signed_zero = bits >> 48 & sign;
        if (field == 0x7ff) return signed_zero | infinity;

        // A negative `binade` is a subnormal result, which keeps fewer bits.
        const int binade = int(field) - 1023 - (1 - bias);
        const int wanted = 52 - FractionBits + (binade < 0 ? -binade : 0);
        const int dropped = wanted < 63 ? wanted : 63;
        const u64 significand = (bits << 12 >> 12) | u64(field != 0) << 52;
        const u64 kept = significand >> dropped, rest = significand - (kept << dropped);
        const bool is_outward = Mode == (signed_zero ? Rounding::rd : Rounding::ru);
        const bool carries = Mode == Rounding::rn ? rest + (kept & 1) > 1ull << (dropped - 1)
                                                  : is_outward && rest != 0;
        // The leading bit of `kept`, and any carry, add themselves to the exponent.
        const u64 size = (u64(binade < 0 ? 0 : binade) << FractionBits) + kept + carries;
        const Word largest = Mode == Rounding::rn || is_outward ? infinity : infinity - 1;
        return signed_zero | (size < largest ? size : largest);
    }

    // A GPU's conversion of a double keeps a NaN's sign and leading bits. bfloat16 has one from
    // sm_90.
    KD_UNWATCHED static Word convert(double x) {
        if (x == x || is_on_host() || (bias == 127 && KD_CAPABILITY < 90)) return narrow(x);
        const u64 bits = reinterpret<u64>(x), fraction = bits << 12 >> (64 - FractionBits);
        return (bits >> 48 & sign) | infinity | 1 << (FractionBits - 1) | fraction;
    }
};

// `near` was rounded, and `error` is what it lacks. With its last bit set if it is not exact, it
// can be rounded again as if for the first time.
KD_PURE double made_odd(double near, double error) {
    const u64 bits = reinterpret<u64>(near);
    if (!(error < 0 || error > 0) || bits & 1) return near;
    return reinterpret<double>((error > 0) == (near > 0) ? bits + 1 : bits - 1);
}
KD_PURE double before_narrowing(Wide integer) {
    const double near = integer;
    return made_odd(near, integer - near);
}
// The product is exact, and Knuth's two-sum finds the error of the addition.
KD_PURE double fused_before_narrowing(double x, double y, double z) {
    const double product = x * y, sum = product + z, part = sum - product;
    return made_odd(sum, (product - (sum - part)) + (z - part));
}
}  // namespace __kd
