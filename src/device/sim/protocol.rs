//! The structures that Rust and `cpp/hooks.cpp` share. Both sides must list them alike.

use std::ffi::c_void;

/// What a thread asks of the simulator.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(dead_code, reason = "the C++ side makes these")]
pub(super) enum Op {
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
    pub(super) fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Exchange | Self::CompareAndSwap)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub(super) op: Op,
    pub(super) size: u32,
    pub(super) address: u64,
    pub(super) value: u64,
    /// A hash of the calls that led here.
    pub(super) site: u64,
}

/// Lets a site make accesses that begin in `start..start + span` without suspending.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct Shortcut {
    pub(super) site: u64,
    pub(super) start: u64,
    pub(super) span: u64,
}

impl Shortcut {
    pub(super) const SLOTS: usize = 256;

    pub(super) fn slot(&self) -> usize {
        (self.site >> 56) as usize
    }
}

/// An access that took the shortcut in this slot.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Logged {
    pub(super) address: u64,
    pub(super) slot: u64,
}

pub(super) const LOG_SIZE: u32 = 1024;

#[repr(C)]
pub(super) struct Mailbox {
    pub(super) request: Request,
    pub(super) reply: u64,
    /// Return addresses, innermost first.
    pub(super) calls: [u64; 12],
    pub(super) call_count: u32,
    pub(super) thread_idx: [u32; 3],
    pub(super) block_idx: [u32; 3],
    pub(super) block_dim: [u32; 3],
    pub(super) grid_dim: [u32; 3],
    pub(super) stack_low: u64,
    pub(super) stack_bytes: u64,
    pub(super) steps_left: i64,
    pub(super) yielder: *const c_void,
    pub(super) suspend: Option<unsafe extern "C" fn(*const c_void)>,
    pub(super) widen_f16: Option<extern "C" fn(u16) -> f32>,
    pub(super) round_to_f16: Option<extern "C" fn(f32) -> u16>,
    pub(super) logged: u32,
    pub(super) log_room: u32,
    pub(super) shortcuts: [Shortcut; Shortcut::SLOTS],
    pub(super) log: [Logged; LOG_SIZE as usize],
}
