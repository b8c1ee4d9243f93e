// CUDA's keywords and built-in variables for the host's compiler, and the few operations that all
// its intrinsics are made of. Checked code gets those from hooks.cpp, and unchecked code from
// unchecked.cpp.
#define KERNEL_DAYS_SIMULATOR

#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))

// For a function of ours whose accesses are not the kernel's: nothing checks or counts them.
#ifdef __clang__
#define KD_UNWATCHED __attribute__((no_sanitize("thread", "coverage", "undefined")))
#else
#define KD_UNWATCHED __attribute__((no_sanitize("thread", "undefined"), no_sanitize_coverage))
#endif

using size_t = __SIZE_TYPE__;

struct uint3 {
    unsigned x, y, z;
};

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

// These are no macros, for host code often has a gridDim and a blockDim of its own.
#ifdef KD_UNCHECKED
extern __thread const uint3 threadIdx, blockIdx;
extern __thread const dim3 blockDim, gridDim;
#else
extern "C" const struct KdPosition {
    uint3 thread, block;
    dim3 threads, blocks;
} kd_position;
static constexpr const uint3 &threadIdx = kd_position.thread, &blockIdx = kd_position.block;
static constexpr const dim3 &blockDim = kd_position.threads, &gridDim = kd_position.blocks;
#endif
constexpr int warpSize = 32;

void __syncwarp(unsigned mask = 0xffffffffu);
unsigned __ballot_sync(unsigned mask, int predicate);
unsigned __activemask();
void __threadfence();
void __threadfence_block();

// A reserved name, so that no program has it.
namespace __kd {
using u32 = unsigned;
using u64 = unsigned long long;

int lane();
// Waits for the block, and gives how many of its threads passed a true predicate.
int barrier(int predicate);
// For a thread that spins: lets the block's other warps run.
void give_way();
// Waits for every thread of a cooperative launch.
void grid_barrier();
u64 shuffle(u32 mask, u64 value, int source_lane);
// Waits for the whole warp, and gives every lane's words. They last until the lane next waits.
using Words = u32[32][16];
const Words& gather(const void* mine, int words);
// It runs far faster than a GPU's, so that a kernel which waits for time to pass soon ends.
u64 clock();
[[noreturn]] void fail_assertion();
[[noreturn]] void fail_order();
// Copies bytes where nothing checks or counts them.
void raw_copy(void* to, const void* from, size_t bytes);
bool is_shared(const void* address);

// Whether a float or a double is what a shuffle gives from a lane that takes no part.
bool holds_unwritten(const void* number, size_t bytes);

#ifdef KD_UNCHECKED
// Replaces the word by update(word) as one atomic operation, and gives the old one.
template <typename T, typename Update>
T atomically(T* address, Update update) {
    T old, value;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do value = T(update(old));
    while (!__atomic_compare_exchange(address, &old, &value, true, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE));
    return old;
}

// Stores `value`, but if there is an `expected` one, only in its place. Gives the old one.
template <typename T>
T swap(T* address, T value, const T* expected = nullptr) {
    return atomically(address, [=](T old) { return !expected || old == *expected ? value : old; });
}
#else
// Tell the simulator of an atomic operation. No other thread runs before the operation is done.
void atomic(void* address, size_t bytes);
void atomic_store(void* address, size_t bytes, const void* value, bool compares);

template <typename T, typename Update>
T atomically(T* address, Update update) {
    atomic(address, sizeof(T));
    T old;
    raw_copy(&old, address, sizeof old);
    const T value = T(update(old));
    raw_copy(address, &value, sizeof value);
    return old;
}

template <typename T>
T swap(T* address, T value, const T* expected = nullptr) {
    atomic_store(address, sizeof(T), &value, expected != nullptr);
    T old;
    raw_copy(&old, address, sizeof old);
    if (!expected || old == *expected) raw_copy(address, &value, sizeof value);
    return old;
}
#endif
}  // namespace __kd
