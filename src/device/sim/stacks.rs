//! Stacks for fibers, a block's worth to a mapping.
//!
//! A guard page for each would run into the system's limit on mappings, so there is none. The
//! kernel's code checks its own depth in every basic block instead.

use std::{io, rc::Rc};

use corosensei::stack::StackPointer;
use memmap2::{MmapOptions, MmapRaw};

/// Below the lowest stack, for a frame that overshoots before it is checked. A card allows a thread
/// 512 KiB.
const MARGIN_BYTES: usize = 64 << 20;

/// Mappings for blocks of one size. A mapping is free again once all its stacks are dropped.
pub(super) struct StackPool {
    threads: usize,
    mappings: Vec<Rc<MmapRaw>>,
}

impl StackPool {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, mappings: Vec::new() }
    }

    /// A stack for each thread of a block. Pages cost nothing until they are touched.
    pub(super) fn take(&mut self) -> io::Result<impl Iterator<Item = Stack> + use<>> {
        let mapping = match self.mappings.iter().find(|mapping| Rc::strong_count(mapping) == 1) {
            Some(free) => free.clone(),
            None => {
                let bytes = MARGIN_BYTES + self.threads * Stack::BYTES;
                let mapping = MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?;
                #[cfg(target_os = "linux")]
                let _ = mapping.advise(memmap2::Advice::NoHugePage);
                let mapping = Rc::new(MmapRaw::from(mapping));
                self.mappings.push(mapping.clone());
                mapping
            }
        };
        Ok((0..self.threads).map(move |index| Stack { mapping: mapping.clone(), index }))
    }
}

pub(super) struct Stack {
    mapping: Rc<MmapRaw>,
    index: usize,
}

impl Stack {
    /// Not a round number, or the tops of all stacks would compete for the same cache lines.
    pub(super) const BYTES: usize = (128 << 10) + 4096 + 576;

    pub(super) fn low(&self) -> usize {
        self.mapping.as_mut_ptr() as usize + MARGIN_BYTES + self.index * Self::BYTES
    }
}

// SAFETY: the range is mapped, writable, 16-byte aligned and this stack's alone. In place of a
// guard page, the hooks stop a fiber that comes within 16 KiB of its end.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        self.limit().saturating_add(Self::BYTES)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::MIN.saturating_add(self.low() - 1)
    }
}
