// What an instrumented kernel calls on every load, store, barrier and shuffle. Each hook fills in
// one request and suspends its fiber; the Rust side, in program.rs, answers it.
//
// This file is compiled without the sanitizer, and no sanitizer runtime is linked: these
// functions take its place.
#define EXPORT extern "C" __attribute__((visibility("default")))

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using size_t = __SIZE_TYPE__;

struct uint3 {
    u32 x, y, z;
};

struct dim3 {
    u32 x, y, z;
};

// These types must match protocol.rs.
enum Op : u32 {
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    Atomic,
    Exchange,
    CompareAndSwap,
    EngineRead,
    EngineWrite,
    GiveWay,
    CopyAsync,
    CommitCopies,
    WaitForCopies,
    Fence,
    BlockFence,
    Barrier,
    ClusterStart,
    ClusterBarrier,
    Shuffle,
    Ballot,
    SyncWarp,
    Gather,
    InBlock,
    OutOfSteps,
    StackOverflow,
    BadIndex,
    BadDivision,
    FailedAssert,
};

struct Request {
    Op op;
    u32 size;
    u64 address, value, site;
};

struct Shortcut {
    u64 site, start, span;
};

struct Logged {
    u64 address, shortcut;
};

constexpr u32 MOST_CALLS = 12, SHORTCUTS = 256, LOG_SIZE = 1024;
struct Mailbox {
    Request request;
    u64 reply;
    u64 calls[MOST_CALLS];
    u32 call_count;
    uint3 thread_idx, block_idx, block_dim, grid_dim;
    u64 stack_low, stack_bytes;
    long long steps_left = 1000;  // enough for the code that runs as the library loads
    void* yielder;
    void (*suspend)(void* yielder);
    float (*widen_f16)(u16);
    u16 (*round_to_f16)(float);
    u32 logged, log_room;
    Shortcut shortcuts[SHORTCUTS];
    Logged log[LOG_SIZE];
};

static Mailbox mail{};
EXPORT Mailbox* kd_mailbox() {
    return &mail;
}

// Every `extern __shared__` array is linked to this. The largest GPU has 227 KiB.
extern "C" thread_local char kd_dynamic_shared[];
thread_local __attribute__((aligned(65536))) char kd_dynamic_shared[256 << 10];
EXPORT void* kd_dynamic_shared_address() {
    return kd_dynamic_shared;
}

// Room in which the twins keep what belongs to one thread.
struct Private {
    u64 room[224];
    bool is_used = false;
};

// How far up each fiber's stack the kernel's frames end, and how far up that room lies.
static u64 root_height, private_height;

void kd_run(const u64* arguments);
EXPORT void kd_enter(const u64* arguments) {
    root_height = u64(__builtin_frame_address(0)) - mail.stack_low;
    Private mine;
    private_height = u64(&mine) - mail.stack_low;
    asm volatile("" : : "r"(&mine) : "memory");  // it is found by its height, so it must be kept
    kd_run(arguments);
    asm volatile("" : : "r"(&mine));  // no tail call: this frame marks the root
}

#define INLINE static inline __attribute__((always_inline))

// A request's site is the chain of calls that led to it, found through the frame pointers. A
// helper that is called from two lines thus counts as two instructions, as it does when inlined.
template <bool KEEP_CALLS>
INLINE u64 find_site(Op op, u32 size) {
    struct Frame {
        Frame* caller;
        u64 return_address;
    };
    const u64 root = mail.stack_low + root_height;
    u64 site = op <= VolatileWrite ? op + 4 * size : 0;
    u32 count = 0;
    for (auto* frame = static_cast<Frame*>(__builtin_frame_address(0)); u64(frame) < root;
         frame = frame->caller) {
        if (KEEP_CALLS && count < MOST_CALLS) mail.calls[count++] = frame->return_address;
        site = (site ^ site >> 32 ^ frame->return_address << 8) * 0x9e3779b97f4a7c15;
    }
    if (KEEP_CALLS) mail.call_count = count;
    return site;
}

INLINE u64 request(Op op, u64 address = 0, u32 size = 0, u64 value = 0) {
    mail.request = {op, size, address, value, find_site<true>(op, size)};
    mail.suspend(mail.yielder);
    return mail.reply;
}

INLINE bool is_local(const void* address) {
    return u64(address) - mail.stack_low < mail.stack_bytes;
}

// Suspending is slow. So an access that is safe to make, because it lies in the array where this
// site's last one did, is only logged, and is checked when the fiber next suspends.
INLINE void access(Op op, const void* pointer, u32 size) {
    if (is_local(pointer)) return;
    const u64 address = u64(pointer), site = find_site<false>(op, size), slot = site >> 56;
    const Shortcut& shortcut = mail.shortcuts[slot];
    if (shortcut.site == site && address - shortcut.start < shortcut.span &&
        (address & (size - 1)) == 0 && mail.logged < mail.log_room)
        mail.log[mail.logged++] = {address, slot};
    else
        request(op, address, size);
}

// A struct is copied in the widest pieces that its size and address allow.
INLINE void access_range(Op op, const void* address, size_t size) {
    if (is_local(address)) return;
    const u64 bits = u64(address) | size | 16, width = bits & -bits;
    for (u64 done = 0; done < size; done += width)
        access(op, static_cast<const char*>(address) + done, width);
}

static __attribute__((noinline, cold)) void stop(Op op) {
    request(op);
}

extern "C" {
#define ACCESS_HOOKS(size)                                                                         \
    void __tsan_read##size(void* address) {                                                        \
        access(Read, address, size);                                                               \
    }                                                                                              \
    void __tsan_write##size(void* address) {                                                       \
        access(Write, address, size);                                                              \
    }                                                                                              \
    void __tsan_unaligned_read##size(void* address) {                                              \
        access_range(Read, address, size);                                                         \
    }                                                                                              \
    void __tsan_unaligned_write##size(void* address) {                                             \
        access_range(Write, address, size);                                                        \
    }                                                                                              \
    void __tsan_volatile_read##size(void* address) {                                               \
        access(VolatileRead, address, size);                                                       \
    }                                                                                              \
    void __tsan_volatile_write##size(void* address) {                                              \
        access(VolatileWrite, address, size);                                                      \
    }
ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
void __tsan_read_range(void* address, size_t size) {
    access_range(Read, address, size);
}
void __tsan_write_range(void* address, size_t size) {
    access_range(Write, address, size);
}
void __tsan_init() {}

// clang copies structs with these. The linker's --wrap sends the calls here.
void* __real_memmove(void*, const void*, size_t);
void* __real_memset(void*, int, size_t);
void* __wrap_memmove(void* to, const void* from, size_t size) {
    access_range(Read, from, size);
    access_range(Write, to, size);
    return __real_memmove(to, from, size);
}
void* __wrap_memset(void* to, int byte, size_t size) {
    access_range(Write, to, size);
    return __real_memset(to, byte, size);
}
void* __wrap_memcpy(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));
void* __tsan_memcpy(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));
void* __tsan_memmove(void*, const void*, size_t) __attribute__((alias("__wrap_memmove")));
void* __tsan_memset(void*, int, size_t) __attribute__((alias("__wrap_memset")));

// Called in every basic block.
void __sanitizer_cov_trace_pc() {
    constexpr u64 SPARE_STACK = 16 << 10;
    if (--mail.steps_left < 0) stop(OutOfSteps);
    if (u64(__builtin_frame_address(0)) < mail.stack_low + SPARE_STACK) stop(StackOverflow);
}

// Two mistakes that a GPU shrugs off and that would take the host's process down.
void __ubsan_handle_out_of_bounds(void*, u64 index) {
    request(BadIndex, 0, 0, index);
}
void __ubsan_handle_divrem_overflow(void*, u64, u64) {
    request(BadDivision);
}
}

namespace kd {
uint3 thread_idx() {
    return mail.thread_idx;
}
uint3 block_idx() {
    return mail.block_idx;
}
dim3 block_dim() {
    return {mail.block_dim.x, mail.block_dim.y, mail.block_dim.z};
}
dim3 grid_dim() {
    return {mail.grid_dim.x, mail.grid_dim.y, mail.grid_dim.z};
}

int lane() {
    const uint3 index = mail.thread_idx, size = mail.block_dim;
    return (index.x + size.x * (index.y + size.y * index.z)) % 32;
}

int barrier(int predicate) {
    return request(Barrier, 0, 0, predicate != 0);
}
u64 shuffle(u32 mask, u64 value, int source_lane) {
    return request(Shuffle, mask, source_lane, value);
}

// These bits must match meeting.rs. Arithmetic keeps a NaN's bits, but for its sign.
bool holds_unwritten(const void* number, size_t bytes) {
    if (bytes == 4) return *static_cast<const u32*>(number) << 1 == 0x7fd5a5a5u << 1;
    return bytes == 8 && *static_cast<const u64*>(number) << 1 == 0x7ffda5a57fd5a5a5ull << 1;
}
#define EXTREME(T, name)                                                                           \
    T name(T a, T b) {                                                                             \
        if (holds_unwritten(&a, sizeof a)) return a;                                               \
        return holds_unwritten(&b, sizeof b) ? b : __builtin_##name(a, b);                         \
    }
EXTREME(float, fmaxf)
EXTREME(float, fminf)
EXTREME(double, fmax)
EXTREME(double, fmin)

void atomic(void* address, size_t bytes) {
    request(Atomic, u64(address), bytes);
}
void atomic_store(void* address, size_t bytes, const void* value, bool compares) {
    u64 bits = 0;
    __real_memmove(&bits, value, bytes);
    request(compares ? CompareAndSwap : Exchange, u64(address), bytes, bits);
}
void* in_block(const void* shared, int rank) {
    return reinterpret_cast<void*>(request(InBlock, u64(shared), 0, rank));
}

void wait_for_copies_but(int latest) {
    request(WaitForCopies, 0, false, latest);
}

template <typename T>
T raw_load(const T* address) {
    return *address;
}
template <typename T>
void raw_store(T* address, T value) {
    *address = value;
}
void raw_copy(void* to, const void* from, size_t bytes) {
    __real_memmove(to, from, bytes);
}
#define RAW_ACCESS(T)                                                                              \
    template T raw_load(const T*);                                                                 \
    template void raw_store(T*, T);
RAW_ACCESS(int)
RAW_ACCESS(u32)
RAW_ACCESS(u64)
RAW_ACCESS(float)
RAW_ACCESS(double)
}  // namespace kd

void kd_failed_assert() {
    request(FailedAssert);
}
void __syncwarp(u32 mask) {
    request(SyncWarp, mask);
}
u32 __ballot_sync(u32 mask, int predicate) {
    return request(Ballot, mask, 0, predicate != 0);
}
void __threadfence() {
    request(Fence);
}
void __threadfence_block() {
    request(BlockFence);
}
float __uint_as_float(u32 bits) {
    return __builtin_bit_cast(float, bits);
}
u32 __float_as_uint(float value) {
    return __builtin_bit_cast(u32, value);
}

float widen_f16(u16 bits) {
    return mail.widen_f16(bits);
}
u16 round_to_f16(float value) {
    return mail.round_to_f16(value);
}
void copy_vec_async(void* to, const void* from) {
    request(CopyAsync, u64(from), 16, u64(to));
}
void wait_for_copies() {
    request(WaitForCopies, 0, true);
}
void commit_copies() {
    request(CommitCopies);
}
void wait_for_cluster_start() {
    request(ClusterStart);
}
void cluster_sync() {
    request(ClusterBarrier);
}
