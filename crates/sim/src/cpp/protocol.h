// What checked and unchecked code both ask of the Rust side.
#define EXPORT extern "C" __attribute__((visibility("default")))

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using Words = u32[32][16];
using size_t = __SIZE_TYPE__;

struct uint3 {
    u32 x, y, z;
};

// These must match protocol.rs.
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
    GridBarrier,
    Shuffle,
    Ballot,
    SyncWarp,
    Gather,
    ActiveMask,
    InBlock,
    OutOfSteps,
    StackOverflow,
    BadIndex,
    BadDivision,
    FailedAssert,
    LocalOverrun,
    MissingReturn,
    Unclamped,
    Unordered,
    BadAddress,
    BadInstruction,
    Stall,
};

#define INLINE static inline __attribute__((always_inline))

extern "C" {
// Every `extern __shared__` array is linked to this. The largest GPU has 227 KiB.
thread_local __attribute__((aligned(65536))) char kd_dynamic_shared[256 << 10];
}
