// A 16-bit type and its pair. This is included once for each format: see all.h.

struct alignas(2) KD_RAW(KD_ONE) {
    unsigned short x;
};
struct alignas(4) KD_RAW(KD_TWO) {
    unsigned short x, y;
};

#define KD_FROM_INTEGER(Integer)                                                                   \
    KD_ONE(Integer value) : __x(KD_FORMAT::narrow(__kd::before_narrowing(value))) {}
#define KD_TO_INTEGER_TYPE(Integer)                                                                \
    operator Integer() const {                                                                     \
        return __kd::to_integer<Integer, __kd::Rounding::rz>(float(*this));                        \
    }
#define KD_INTEGER_TYPE(Integer) KD_FROM_INTEGER(Integer) KD_TO_INTEGER_TYPE(Integer)

// Its members are watched, for it may lie in any memory.
struct alignas(2) KD_ONE {
    KD_ONE() = default;
    constexpr KD_ONE(const KD_RAW(KD_ONE) & raw) : __x(raw.x) {}
    KD_ONE(float value) : __x(KD_FORMAT::narrow(value)) {}
    KD_ONE(double value) : __x(KD_FORMAT::convert(value)) {}
    explicit KD_ONE(KD_OTHER value);

    KD_ONE& operator=(const KD_RAW(KD_ONE) & raw) { return __x = raw.x, *this; }
    void operator=(const KD_RAW(KD_ONE) & raw) volatile { __x = raw.x; }
    void operator=(const volatile KD_RAW(KD_ONE) & raw) volatile { __x = raw.x; }
    operator KD_RAW(KD_ONE)() const { return {__x}; }
    operator KD_RAW(KD_ONE)() const volatile { return {__x}; }
    operator float() const { return KD_FORMAT::widen(__x); }
    constexpr operator bool() const { return (__x & 0x7fff) != 0; }

    KD_TO_INTEGER_TYPE(char)
    KD_TO_INTEGER_TYPE(signed char)
    KD_TO_INTEGER_TYPE(unsigned char)
    KD_INTEGER_TYPE(short)
    KD_INTEGER_TYPE(unsigned short)
    KD_INTEGER_TYPE(int)
    KD_INTEGER_TYPE(unsigned)
    KD_INTEGER_TYPE(long)
    KD_INTEGER_TYPE(unsigned long)
    KD_INTEGER_TYPE(long long)
    KD_INTEGER_TYPE(unsigned long long)

  protected:
    unsigned short __x;
};

struct alignas(4) KD_TWO {
    KD_ONE x, y;

    KD_TWO() = default;
    constexpr KD_TWO(const KD_ONE& x, const KD_ONE& y) : x(x), y(y) {}
    KD_TWO(const KD_TWO& other) { __kd::copy_whole<4>(this, &other); }
    KD_TWO(const KD_RAW(KD_TWO) & raw) { __kd::copy_whole<4>(this, &raw); }
    KD_TWO& operator=(const KD_TWO& other) { return __kd::copy_whole<4>(this, &other), *this; }
    operator KD_RAW(KD_TWO)() const {
        KD_RAW(KD_TWO) raw;
        __kd::copy_whole<4>(&raw, this);
        return raw;
    }
};
