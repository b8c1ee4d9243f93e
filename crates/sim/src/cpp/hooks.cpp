// What an instrumented kernel calls on every load, store, barrier and shuffle. Each hook fills in
// one request and suspends its fiber; the Rust side, in program.rs, answers it.
//
// This file is compiled without the sanitizer, and no sanitizer runtime is linked: these
// functions take its place.

// These types must match protocol.rs.
struct Request {
    Op op;
    u32 size;
    u64 address, value, site;
};

struct Shortcut {
    u64 site, start, span;
};

struct Logged {
    u64 address, shortcut, replaced;
};

struct Position {
    uint3 thread, block, threads, blocks;
    Words gathered[32];  // here, so that a kernel may read it unchecked
};
extern "C" Position kd_position;
Position kd_position;

constexpr u32 MOST_CALLS = 12, SHORTCUTS = 256, LOG_SIZE = 1024;
struct Mailbox {
    Request request;
    u64 reply;
    u64 calls[MOST_CALLS];
    u32 call_count;
    Position* position;
    u64 stack_low, stack_bytes;
    long long steps_left = 1000;  // enough for the code that runs as the library loads
    void* yielder;
    void (*suspend)(void* yielder);
    float (*widen_f16)(u16);
    u16 (*round_to_f16)(float);
    u64 beats;
    u32 turn;
    bool follows_branches, is_printing;
    u32 logged, log_room;
    Shortcut shortcuts[SHORTCUTS];
    Logged log[LOG_SIZE];
};

static Mailbox mail{};
EXPORT Mailbox* kd_mailbox() {
    mail.position = &kd_position;
    return &mail;
}

EXPORT void* kd_dynamic_shared_address() {
    return kd_dynamic_shared;
}

// Room in which the twins keep what belongs to one thread.
struct Private {
    u64 room[240];
    bool is_used = false;
};

// The latest basic block of each call that a thread is in.
struct Trail {
    static constexpr u32 DEPTH = 16;
    u32 depth = 0;
    struct {
        u64 frame, block;
    } calls[DEPTH];
};
static void follow(Trail& trail, u64 frame, u64 block);

// How far up each fiber's stack the kernel's frames end, and how far up those two lie.
static u64 root_height, private_height, trail_height;

void kd_run(const u64* arguments);
EXPORT void kd_enter(const u64* arguments) {
    root_height = u64(__builtin_frame_address(0)) - mail.stack_low;
    Private mine;
    Trail trail;
    private_height = u64(&mine) - mail.stack_low, trail_height = u64(&trail) - mail.stack_low;
    asm volatile("" : : "r"(&mine), "r"(&trail) : "memory");  // they are found by their heights
    kd_run(arguments);
    asm volatile("" : : "r"(&mine));  // no tail call: this frame marks the root
}

struct Frame {
    Frame* caller;
    u64 return_address;
};

// A request's site is the chain of calls that led to it, found through the frame pointers. A
// helper that is called from two lines thus counts as two instructions, as it does when inlined.
template <bool KEEP_CALLS>
INLINE u64 find_site(Op op, u32 size) {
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

// A call of memcpy would come back to these hooks.
INLINE void raw_read(u64* to, const void* from, u32 size) {
    *to = size == 8   ? *static_cast<const u64*>(from)
          : size == 4 ? *static_cast<const u32*>(from)
          : size == 2 ? *static_cast<const u16*>(from)
                      : *static_cast<const unsigned char*>(from);
}

INLINE u32 thread_rank() {
    const uint3 index = kd_position.thread, size = kd_position.threads;
    return index.x + size.x * (index.y + size.y * index.z);
}

INLINE Words& gathered(u32 warp) {
    return kd_position.gathered[warp];
}

// A crash inside the C library leaves no trail of frames, so the calls are noted beforehand.
INLINE void begin_printing() {
    mail.request.site = find_site<true>(BadAddress, 0);
    mail.is_printing = true;
}
INLINE void end_printing() {
    mail.is_printing = false;
}

INLINE bool is_local(const void* address) {
    return u64(address) - mail.stack_low < mail.stack_bytes ||
           u64(address) - u64(&kd_position) < sizeof kd_position;
}

static __attribute__((noinline, cold)) void stop(Op op) {
    request(op);
}

// Locals are not checked. But none may be overrun as far as the record of a call.
INLINE void access_local(Op op, const void* address, size_t size) {
    if (op != Write && op != VolatileWrite) return;
    const u64 root = mail.stack_low + root_height;
    auto* frame = static_cast<Frame*>(__builtin_frame_address(0));
    while (u64(frame + 1) <= u64(address) && u64(frame) < root) frame = frame->caller;
    if (u64(address) + size > u64(frame)) stop(LocalOverrun);
}

// Suspending is slow. So an access that is safe to make, because it lies in the array where this
// site's last one did, is only logged, and is checked when the fiber next suspends.
INLINE void access(Op op, const void* pointer, u32 size) {
    if (is_local(pointer)) return access_local(op, pointer, size);
    const u64 address = u64(pointer), site = find_site<false>(op, size), slot = site >> 56;
    const Shortcut& shortcut = mail.shortcuts[slot];
    if (shortcut.site == site && address - shortcut.start < shortcut.span &&
        (address & (size - 1)) == 0 && mail.logged < mail.log_room) {
        u64 replaced = 0;
        if (op == Write && size <= 8) raw_read(&replaced, pointer, size);
        mail.log[mail.logged++] = {address, slot, replaced};
    } else {
        request(op, address, size);
    }
}

// A struct is copied in the widest pieces that its size and address allow.
INLINE void access_range(Op op, const void* address, size_t size) {
    if (is_local(address)) return access_local(op, address, size);
    const u64 bits = u64(address) | size | 16, width = bits & -bits;
    for (u64 done = 0; done < size; done += width)
        access(op, static_cast<const char*>(address) + done, width);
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
void __tsan_vptr_read(void* address) {
    access(Read, address, 8);
}
void __tsan_vptr_update(void* address, void*) {
    access(Write, address, 8);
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
    if (mail.follows_branches)
        follow(*reinterpret_cast<Trail*>(mail.stack_low + trail_height),
               u64(__builtin_frame_address(0)), u64(__builtin_return_address(0)));
}

void __stack_chk_fail() {
    request(LocalOverrun);
}

// Two mistakes that a GPU shrugs off and that would take the host's process down.
void __ubsan_handle_out_of_bounds(void*, u64 index) {
    request(BadIndex, 0, 0, index);
}
void __ubsan_handle_divrem_overflow(void*, u64, u64) {
    request(BadDivision);
}
void __ubsan_handle_missing_return(void*) {
    request(MissingReturn);
}
}

namespace __kd {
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

void copy_async(void* to, const void* from, u32 bytes) {
    request(CopyAsync, u64(from), bytes, u64(to));
}
void wait_for_copies_but(int latest) {
    request(WaitForCopies, 0, false, latest);
}

void raw_copy(void* to, const void* from, size_t bytes) {
    __real_memmove(to, from, bytes);
}
}  // namespace __kd

void __threadfence() {
    request(Fence);
}
void __threadfence_block() {
    request(BlockFence);
}

float widen_f16(u16 bits) {
    return mail.widen_f16(bits);
}
u16 round_to_f16(float value) {
    return mail.round_to_f16(value);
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
