// CUDA C++ for the host's compiler: the keywords, built-in types and intrinsics that kernels use.
// This header goes in front of the kernel's unmodified text. hooks.cpp defines what it declares.
#define KERNEL_DAYS_SIMULATOR
#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// The alignment leaves a gap after every array, so that an overrun lands in none of the others.
#define __shared__ thread_local __attribute__((aligned(65536)))

using size_t = __SIZE_TYPE__;

namespace kd {
using u32 = unsigned;
using u64 = unsigned long long;

// Copies one scalar of the vector's whole width, so that both compilers report a single access.
template <typename Bits>
void copy_whole(void* to, const void* from) {
    *static_cast<Bits*>(to) = *static_cast<const Bits*>(from);
}
}  // namespace kd

#define KD_VECTOR(Name, Bits, MEMBERS, PARAMETERS, ...)                                            \
    struct alignas(sizeof(Bits)) Name {                                                            \
        MEMBERS;                                                                                   \
        Name() = default;                                                                          \
        Name PARAMETERS : __VA_ARGS__ {}                                                           \
        Name(const Name& other) { kd::copy_whole<Bits>(this, &other); }                            \
        Name& operator=(const Name& other) { return kd::copy_whole<Bits>(this, &other), *this; }   \
    };
#define KD_VECTORS(name, T)                                                                        \
    KD_VECTOR(name##2, kd::u64, T x; T y, (T x, T y = 0), x(x), y(y))                              \
    KD_VECTOR(name##4, unsigned __int128, T x; T y; T z;                                           \
              T w, (T x, T y = 0, T z = 0, T w = 0), x(x), y(y), z(z), w(w))                       \
    inline name##2 make_##name##2(T x, T y) {                                                      \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w) {                                            \
        return {x, y, z, w};                                                                       \
    }
KD_VECTORS(float, float)
KD_VECTORS(int, int)
KD_VECTORS(uint, unsigned)

struct uint3 {
    unsigned x, y, z;
};
inline uint3 make_uint3(unsigned x, unsigned y, unsigned z) {
    return {x, y, z};
}

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

namespace kd {
uint3 thread_idx(), block_idx();
dim3 block_dim(), grid_dim();
int barrier(int predicate);
u64 shuffle(u32 mask, u64 value, int source_lane);
int lane();

// What a shuffle gives from a lane that takes no part is a NaN, which a
// maximum would drop, where a GPU's garbage might win. So here it always wins.
bool holds_unwritten(const void* number, size_t bytes);
template <typename T>
bool is_unwritten(T value) {
    return holds_unwritten(&value, sizeof value);
}
float fmaxf(float, float), fminf(float, float);
double fmax(double, double), fmin(double, double);

// A lane whose source lies outside its segment of `width` lanes keeps its own value.
template <typename T>
T shuffle_within(u32 mask, T value, int source_lane, int width) {
    static_assert(sizeof(T) <= 8 && !__is_class(T), "a shuffle moves one number of 4 or 8 bytes");
    const bool inside = source_lane >= 0 && source_lane / width == lane() / width;
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = shuffle(mask, bits, inside ? source_lane : lane());
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

// Tells the simulator of an atomic operation. No other thread runs before the operation is done.
void atomic(void* address, size_t bytes);
void atomic_store(void* address, size_t bytes, const void* value, bool compares);
template <typename T>
T raw_load(const T* address);
template <typename T>
void raw_store(T* address, T value);

template <typename T, typename Update>
T atomically(T* address, Update update) {
    atomic(address, sizeof(T));
    const T old = raw_load(address);
    raw_store(address, T(update(old)));
    return old;
}

// Stores `value`, but if there is an `expected` one, only in its place.
template <typename T>
T swap(T* address, T value, const T* expected = nullptr) {
    atomic_store(address, sizeof(T), &value, expected != nullptr);
    const T old = raw_load(address);
    if (!expected || old == *expected) raw_store(address, value);
    return old;
}
}  // namespace kd

#define threadIdx kd::thread_idx()
#define blockIdx kd::block_idx()
#define blockDim kd::block_dim()
#define gridDim kd::grid_dim()
constexpr int warpSize = 32;

inline void __syncthreads() {
    kd::barrier(0);
}
inline int __syncthreads_count(int predicate) {
    return kd::barrier(predicate);
}
inline int __syncthreads_or(int predicate) {
    return kd::barrier(predicate) != 0;
}
inline int __syncthreads_and(int predicate) {
    return kd::barrier(!predicate) == 0;
}
void __syncwarp(unsigned mask = 0xffffffffu);
void __threadfence();
void __threadfence_block();
inline void __threadfence_system() {
    __threadfence();
}
void kd_failed_assert();
#define assert(condition) ((condition) ? void() : kd_failed_assert())
inline void __nanosleep(unsigned) {}

unsigned __ballot_sync(unsigned mask, int predicate);
inline int __any_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
inline int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

template <typename T>
T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
    return kd::shuffle_within(mask, value, kd::lane() / width * width + (lane & (width - 1)),
                              width);
}
template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return kd::shuffle_within(mask, value, kd::lane() + int(delta), width);
}
template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return kd::shuffle_within(mask, value, kd::lane() - int(delta), width);
}
template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
    // Unlike the others, this one may read from an earlier segment.
    const int source = kd::lane() ^ flip;
    return kd::shuffle_within(mask, value, source, source < kd::lane() ? 32 : width);
}

using kd::fmax, kd::fmaxf, kd::fmin, kd::fminf;
template <typename A, typename B>
auto min(A a, B b) {
    return !kd::is_unwritten(a) && (b < a || a != a || kd::is_unwritten(b)) ? b : a;
}
template <typename A, typename B>
auto max(A a, B b) {
    return !kd::is_unwritten(a) && (b > a || a != a || kd::is_unwritten(b)) ? b : a;
}

#define KD_ATOMIC(name, T, result)                                                                 \
    inline T name(T* address, T value) {                                                           \
        return kd::atomically(address, [=](T old) { return result; });                             \
    }
#define KD_INTEGER_ATOMICS(T)                                                                      \
    KD_ATOMIC(atomicAdd, T, kd::u64(old) + kd::u64(value))                                         \
    KD_ATOMIC(atomicSub, T, kd::u64(old) - kd::u64(value))                                         \
    KD_ATOMIC(atomicMin, T, min(old, value))                                                       \
    KD_ATOMIC(atomicMax, T, max(old, value))                                                       \
    KD_ATOMIC(atomicAnd, T, old& value)                                                            \
    KD_ATOMIC(atomicOr, T, old | value)                                                            \
    KD_ATOMIC(atomicXor, T, old ^ value)                                                           \
    inline T atomicCAS(T* address, T expected, T value) {                                          \
        return kd::swap(address, value, &expected);                                                \
    }                                                                                              \
    inline T atomicExch(T* address, T value) {                                                     \
        return kd::swap(address, value);                                                           \
    }
KD_INTEGER_ATOMICS(int)
KD_INTEGER_ATOMICS(unsigned)
KD_INTEGER_ATOMICS(kd::u64)
KD_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
KD_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
KD_ATOMIC(atomicAdd, float, old + value)
KD_ATOMIC(atomicAdd, double, old + value)
inline float atomicExch(float* address, float value) {
    return kd::swap(address, value);
}

template <typename T>
T __ldg(const T* address) {
    return *address;
}
template <typename T>
T __ldcg(const T* address) {
    return *address;
}
template <typename T>
T __ldcs(const T* address) {
    return *address;
}
template <typename T>
void __stwb(T* address, T value) {
    *address = value;
}
template <typename T>
void __stcs(T* address, T value) {
    *address = value;
}

float __uint_as_float(unsigned bits);
unsigned __float_as_uint(float value);
inline float __int_as_float(int bits) {
    return __uint_as_float(bits);
}
inline int __float_as_int(float value) {
    return __float_as_uint(value);
}
inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}
inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}
inline int __clz(int bits) {
    return bits ? __builtin_clz(bits) : 32;
}

// The C library's. The GPU's fast forms, further down, are a little less exact than these.
extern "C" {
float sqrtf(float), expf(float), exp2f(float), expm1f(float), logf(float), log2f(float);
float log1pf(float), tanhf(float), sinf(float), cosf(float), erff(float), fabsf(float);
float floorf(float), ceilf(float), rintf(float), powf(float, float), copysignf(float, float);
float fmaf(float, float, float);
double sqrt(double), exp(double), log(double), fabs(double);
void* memcpy(void*, const void*, size_t);
void* memset(void*, int, size_t);
int printf(const char*, ...);
}
inline float rsqrtf(float value) {
    return 1 / sqrtf(value);
}
inline double rsqrt(double value) {
    return 1 / sqrt(value);
}
inline float __expf(float value) {
    return expf(value);
}
inline float __logf(float value) {
    return logf(value);
}
inline float __log2f(float value) {
    return log2f(value);
}
inline float __fdividef(float a, float b) {
    return a / b;
}
inline float __frcp_rn(float value) {
    return 1 / value;
}
inline bool isnan(double value) {
    return __builtin_isnan(value);
}
inline bool isinf(double value) {
    return __builtin_isinf(value);
}
inline bool isfinite(double value) {
    return __builtin_isfinite(value);
}
template <typename T>
T abs(T value) {
    return value < 0 ? -value : value;
}

// Twins of the helpers that kernels/common/ writes in PTX.
float widen_f16(unsigned short bits);
unsigned short round_to_f16(float value);
inline float fast_exp2(float x) {
    return x < -126 ? 0 : exp2f(x);
}
inline float fast_reciprocal(float x) {
    return 1 / x;
}
inline float fast_log2(float x) {
    return log2f(0 < x && x < 1.17549435e-38f ? 0 : x);
}
inline float max_or_nan(float a, float b) {
    return a > b || a != a ? a : b;
}
void copy_vec_async(void* to_shared, const void* from_global);
inline void copy_vec_async_evict_first(void* to_shared, const void* from_global) {
    copy_vec_async(to_shared, from_global);
}
inline void prefetch(const void*) {}  // there is no cache to fill
void wait_for_copies();
void commit_copies();
namespace kd {
void wait_for_copies_but(int latest);
}
template <int LATEST>
void wait_for_copies_but() {
    kd::wait_for_copies_but(LATEST);
}
inline void add_and_release(int* count, int more) {
    __threadfence();
    atomicAdd(count, more);
}
inline int load_and_acquire(const int* count) {
    return *static_cast<const volatile int*>(count);
}
void wait_for_cluster_start();
void cluster_sync();
namespace kd {
void* in_block(const void* shared, int rank);
}
template <typename T>
T* in_block(T* shared, int rank) {
    return static_cast<T*>(kd::in_block(shared, rank));
}

namespace kd {
void raw_copy(void* to, const void* from, size_t bytes);

// Reads a parameter from the host's arguments, which lie as the fields of a struct do.
template <typename T>
T next_parameter(const char*& arguments) {
    arguments += -u64(arguments) % alignof(T);
    T value;
    raw_copy(&value, arguments, sizeof value);
    arguments += sizeof value;
    return value;
}

// Braces evaluate their items in order, which a call's parentheses do not promise.
template <typename... Parameters>
void call(void (*kernel)(Parameters...), const u64* words) {
    struct Call {
        Call(void (*kernel)(Parameters...), Parameters... values) { kernel(values...); }
    };
    const char* arguments = reinterpret_cast<const char*>(words);
    Call{kernel, next_parameter<Parameters>(arguments)...};
}
}  // namespace kd
