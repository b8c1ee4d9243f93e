//! What a kernel did wrong.

use std::fmt;

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// Two threads touch the same memory in no fixed order, and at least one changes it.
    Race,
    /// A read of memory that nothing wrote.
    Unwritten,
    /// An access outside every buffer, or a write to an input.
    OutOfBounds,
    /// An access at an address that is no multiple of its width.
    Misaligned,
    /// A barrier or shuffle that the threads it needs never reach.
    Deadlock,
    /// A thread that never finishes.
    EndlessLoop,
    /// Host arguments that do not match the kernel's parameters.
    Arguments,
    /// A launch that a real GPU refuses.
    Launch,
    /// Anything else that stopped a kernel, such as an integer division by zero.
    Crash,
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Race => "race",
            Self::Unwritten => "read of unwritten memory",
            Self::OutOfBounds => "access out of bounds",
            Self::Misaligned => "misaligned access",
            Self::Deadlock => "deadlock",
            Self::EndlessLoop => "endless loop",
            Self::Arguments => "wrong arguments",
            Self::Launch => "refused launch",
            Self::Crash => "crash",
        })
    }
}

/// A kernel's mistake, told in a sentence and followed by the source lines involved.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind} in {kernel}: {story}")]
pub struct Fault {
    kind: FaultKind,
    kernel: String,
    story: String,
}

impl Fault {
    #[doc(hidden)]
    pub fn new(kind: FaultKind, kernel: &str, story: impl Into<String>) -> Self {
        Self { kind, kernel: kernel.to_owned(), story: story.into() }
    }

    /// Which kind of mistake it is.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }
}
