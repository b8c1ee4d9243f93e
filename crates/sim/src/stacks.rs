//! Stacks for fibers, many to a mapping.
//!
//! A guard page for each would run into the system's limit on mappings, so there is none. The
//! kernel's code checks its own depth in every basic block instead.

use std::{io, rc::Rc};

use corosensei::stack::StackPointer;
use memmap2::{MmapOptions, MmapRaw};

/// Below the lowest stack, for a frame that overshoots before it is checked. A GPU allows a thread
/// 512 KiB.
const MARGIN_BYTES: usize = 64 << 20;

/// What is left to the rest of the program, where address space is limited.
const SPARE_BYTES: usize = 1 << 30;
/// Mappings grow up to about this size, so that few margins are needed and little is wasted.
const LARGEST_BYTES: usize = 512 << 20;

/// Room for the stacks of one block. It is free again once they are all dropped.
struct Slot {
    mapping: Rc<MmapRaw>,
    offset: usize,
}

/// Stacks for blocks of one size.
pub(crate) struct StackPool {
    threads: usize,
    slots: Vec<Rc<Slot>>,
}

impl StackPool {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads, slots: Vec::new() }
    }

    /// Whether so many more blocks can start and still leave address space to spare.
    pub(crate) fn can_spare(&self, blocks: usize) -> bool {
        self.free_slots().take(blocks).count() == blocks
            || reserve(SPARE_BYTES + LARGEST_BYTES + blocks * self.block_bytes()).is_ok()
    }

    /// A stack for each thread of a block. Pages cost nothing until they are touched.
    pub(crate) fn take(&mut self) -> io::Result<impl Iterator<Item = Stack> + use<>> {
        let free = self.free_slots().next().cloned();
        let slot = free.map_or_else(|| self.grow(), Ok)?;
        Ok((0..self.threads).map(move |index| Stack { slot: slot.clone(), index }))
    }

    fn free_slots(&self) -> impl Iterator<Item = &Rc<Slot>> {
        self.slots.iter().filter(|slot| Rc::strong_count(slot) == 1)
    }

    fn block_bytes(&self) -> usize {
        self.threads * Stack::BYTES
    }

    /// Adds slots, and gives the first.
    fn grow(&mut self) -> io::Result<Rc<Slot>> {
        let (first, bytes) = (self.slots.len(), self.block_bytes());
        let blocks = first.min(LARGEST_BYTES / bytes).max(1);
        let mapping = Rc::new(reserve(MARGIN_BYTES + blocks * bytes)?);
        let slot = |block| Slot { mapping: mapping.clone(), offset: MARGIN_BYTES + block * bytes };
        self.slots.extend((0..blocks).map(slot).map(Rc::new));
        Ok(self.slots[first].clone())
    }
}

fn reserve(bytes: usize) -> io::Result<MmapRaw> {
    let mapping = MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?;
    #[cfg(target_os = "linux")]
    let _ = mapping.advise(memmap2::Advice::NoHugePage);
    Ok(mapping.into())
}

pub(crate) struct Stack {
    slot: Rc<Slot>,
    index: usize,
}

impl Stack {
    /// Not a round number, or the tops of all stacks would compete for the same cache lines.
    pub(crate) const BYTES: usize = (128 << 10) + 4096 + 576;

    pub(crate) fn low(&self) -> usize {
        self.slot.mapping.as_mut_ptr() as usize + self.slot.offset + self.index * Self::BYTES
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
