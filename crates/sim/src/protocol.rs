//! The structures that Rust and the code in `cpp/` share. Both sides must list them alike.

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
    GridBarrier,
    /// For these four, `address` is the mask. A shuffle's `size` is the lane to read from.
    Shuffle,
    Ballot,
    SyncWarp,
    /// The warp meets within an instruction that needs all its lanes. This orders no memory.
    Gather,
    /// Which lanes are here too, once no other can get any further.
    ActiveMask,
    /// The shared memory at `address`, in the block whose rank is `value`.
    InBlock,
    OutOfSteps,
    StackOverflow,
    /// `value` is the index.
    BadIndex,
    BadDivision,
    FailedAssert,
    LocalOverrun,
    MissingReturn,
    /// A conversion or a shift is out of range, in a form that `clamping` has not reached.
    Unclamped,
    /// Operands that `sequencing` could not put in order are about to be evaluated.
    Unordered,
    /// The last three stand for signals.
    BadAddress,
    BadInstruction,
    Stall,
}

impl Op {
    pub(crate) fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Exchange | Self::CompareAndSwap)
    }

    /// Whether the thread then waits for others.
    pub(crate) fn is_meeting(self) -> bool {
        (Self::Barrier as u32..=Self::ActiveMask as u32).contains(&(self as u32))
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
    /// What a write of up to 8 bytes found there.
    pub(crate) replaced: u64,
}

/// `threadIdx`, `blockIdx`, `blockDim` and `gridDim`.
pub(crate) type Position = [[u32; 3]; 4];

/// What a kernel's `printf` and `malloc` call.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Services {
    pub print: unsafe extern "C" fn(text: *const u8, bytes: usize),
    pub allocate: extern "C" fn(bytes: usize) -> usize,
}

pub(crate) const LOG_SIZE: u32 = 1024;

#[repr(C)]
pub(crate) struct Mailbox {
    pub(crate) request: Request,
    pub(crate) reply: u64,
    /// Return addresses, innermost first.
    pub(crate) calls: [u64; 12],
    pub(crate) call_count: u32,
    pub(crate) position: *mut Position,
    pub(crate) stack_low: u64,
    pub(crate) stack_bytes: u64,
    pub(crate) steps_left: i64,
    pub(crate) yielder: *const c_void,
    pub(crate) suspend: Option<unsafe extern "C" fn(*const c_void)>,
    pub(crate) widen_f16: Option<extern "C" fn(u16) -> f32>,
    pub(crate) round_to_f16: Option<extern "C" fn(f32) -> u16>,
    /// Counts each entry to a fiber and each exit, so it is odd while one runs.
    pub(crate) beats: u64,
    /// Changes whenever another thread is selected.
    pub(crate) turn: u32,
    pub(crate) follows_branches: bool,
    pub(crate) is_printing: bool,
    pub(crate) logged: u32,
    pub(crate) log_room: u32,
    pub(crate) shortcuts: [Shortcut; Shortcut::SLOTS],
    pub(crate) log: [Logged; LOG_SIZE as usize],
}
