//! The structures that Rust and `cpp/hooks.cpp` share. Both sides must list them alike.

use std::ffi::c_void;

/// What a thread asks of the simulator.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(dead_code, reason = "the C++ side makes these")]
pub(crate) enum Op {
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    Atomic,
    /// The two atomics that store a `value` which the thread has worked out beforehand.
    Exchange,
    CompareAndSwap,
    /// By the copy engine or the tensor cores, for this thread. They are no warp's request.
    EngineRead,
    EngineWrite,
    /// The thread waits for another, and can do nothing more this turn.
    GiveWay,
    /// From `address` to `value`.
    CopyAsync,
    CommitCopies,
    /// For all but the latest `value` groups. With `size` set, a group is committed first.
    WaitForCopies,
    Fence,
    BlockFence,
    /// `value` is the predicate.
    Barrier,
    ClusterStart,
    ClusterBarrier,
    /// For these four, `address` is the mask. A shuffle's `size` is the lane to read from.
    Shuffle,
    Ballot,
    SyncWarp,
    /// The warp meets within an instruction that needs all its lanes. This orders no memory.
    Gather,
    /// The shared memory at `address`, in the block whose rank is `value`.
    InBlock,
    OutOfSteps,
    StackOverflow,
    /// `value` is the index.
    BadIndex,
    BadDivision,
    FailedAssert,
}

impl Op {
    pub(crate) fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Exchange | Self::CompareAndSwap)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub(crate) op: Op,
    pub(crate) size: u32,
    pub(crate) address: u64,
    pub(crate) value: u64,
    /// A hash of the calls that led here.
    pub(crate) site: u64,
}

/// Lets a site make accesses that begin in `start..start + span` without suspending.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Shortcut {
    pub(crate) site: u64,
    pub(crate) start: u64,
    pub(crate) span: u64,
}

impl Shortcut {
    pub(crate) const SLOTS: usize = 256;

    pub(crate) fn slot(&self) -> usize {
        (self.site >> 56) as usize
    }
}

/// An access that took the shortcut in this slot.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Logged {
    pub(crate) address: u64,
    pub(crate) slot: u64,
}

pub(crate) const LOG_SIZE: u32 = 1024;

#[repr(C)]
pub(crate) struct Mailbox {
    pub(crate) request: Request,
    pub(crate) reply: u64,
    /// Return addresses, innermost first.
    pub(crate) calls: [u64; 12],
    pub(crate) call_count: u32,
    pub(crate) thread_idx: [u32; 3],
    pub(crate) block_idx: [u32; 3],
    pub(crate) block_dim: [u32; 3],
    pub(crate) grid_dim: [u32; 3],
    pub(crate) stack_low: u64,
    pub(crate) stack_bytes: u64,
    pub(crate) steps_left: i64,
    pub(crate) yielder: *const c_void,
    pub(crate) suspend: Option<unsafe extern "C" fn(*const c_void)>,
    pub(crate) widen_f16: Option<extern "C" fn(u16) -> f32>,
    pub(crate) round_to_f16: Option<extern "C" fn(f32) -> u16>,
    pub(crate) logged: u32,
    pub(crate) log_room: u32,
    pub(crate) shortcuts: [Shortcut; Shortcut::SLOTS],
    pub(crate) log: [Logged; LOG_SIZE as usize],
}
