//! Remembers who last touched each piece of an array, and so finds races.

use std::ops::Range;

use crate::{
    order::{Knowledge, Order, ThreadId, Time},
    sites::SiteId,
};

/// How an access touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Touch {
    Read,
    Write,
    /// A volatile load.
    AtomicRead,
    /// An atomic operation, or a volatile store after a fence.
    AtomicWrite,
}

/// An access, placed within an array.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) touch: Touch,
    pub(crate) stamp: Stamp,
    pub(crate) array: usize,
    /// The block whose copy of a shared array this is.
    pub(crate) owner: u32,
    pub(crate) offset: isize,
    pub(crate) width: usize,
}

impl Touch {
    pub(crate) fn changes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    /// The kinds of access that race with this one unless something orders them.
    fn rivals(self) -> &'static [Self] {
        match self {
            Self::Read => &[Self::Write, Self::AtomicWrite],
            Self::Write => &[Self::Write, Self::AtomicWrite, Self::Read, Self::AtomicRead],
            Self::AtomicRead => &[Self::Write],
            Self::AtomicWrite => &[Self::Write, Self::Read],
        }
    }
}

/// Who made an access, where in the source, and when. Time 0 means nobody.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stamp {
    block: u32,
    thread: u16,
    pub(crate) site: SiteId,
    pub(crate) time: Time,
}

impl Stamp {
    pub(crate) fn new(id: ThreadId, site: SiteId, time: Time) -> Self {
        Self { block: id.block, thread: id.thread, site, time }
    }

    pub(crate) fn id(self) -> ThreadId {
        ThreadId { block: self.block, thread: self.thread }
    }
}

/// The history of one array during one launch, in cells as wide as its narrowest access.
pub(crate) struct Shadow {
    bytes: usize,
    cell_shift: u32,
    /// By [`Touch`], made on first use. Plain writes never overlap, so a cell keeps one. Of the
    /// other kinds it keeps two, from threads as far apart as possible: a barrier that orders a
    /// later access after both is wide enough to order it after those in between.
    stamps: [Vec<Stamp>; 4],
}

fn slots(touch: Touch) -> usize {
    if touch == Touch::Write { 1 } else { 2 }
}

impl Shadow {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { bytes, cell_shift: 4, stamps: Default::default() }
    }

    /// Records an access of 1, 2, 4, 8 or 16 bytes, and gives an earlier one that it races with.
    #[inline]
    pub(crate) fn record(
        &mut self,
        touch: Touch,
        bytes: Range<usize>,
        new: Stamp,
        knows: &Knowledge,
        order: &Order,
    ) -> Option<(Touch, Stamp)> {
        let shift = (bytes.start | bytes.end).trailing_zeros();
        if shift < self.cell_shift {
            self.split_cells(shift);
        }
        if self.stamps[touch as usize].is_empty() {
            let cells = self.bytes.div_ceil(16) << (4 - self.cell_shift);
            self.stamps[touch as usize] = vec![Stamp::default(); cells * slots(touch)];
        }
        let is_over =
            |old: Stamp| old.time == 0 || order.is_behind(old.id(), old.time, new.id(), knows);
        for cell in self.cells(bytes) {
            for &rival in touch.rivals() {
                if let Some(&old) = self.kept(rival, cell).iter().find(|&&old| !is_over(old)) {
                    return Some((rival, old));
                }
            }
            let distance = |a: Stamp, b: Stamp| order.tier(a.id(), b.id());
            match &mut self.stamps[touch as usize][cell * slots(touch)..][..slots(touch)] {
                [first, _] if is_over(*first) => *first = new,
                [first, second] => {
                    if is_over(*second) || distance(*first, new) > distance(*first, *second) {
                        *second = new;
                    }
                }
                only => only[0] = new,
            }
        }
        None
    }

    /// Whether this launch has written all of `bytes`.
    #[inline]
    pub(crate) fn is_written(&self, bytes: Range<usize>) -> bool {
        let has = |touch, cell| self.kept(touch, cell).first().is_some_and(|stamp| stamp.time != 0);
        self.cells(bytes).all(|cell| has(Touch::Write, cell) || has(Touch::AtomicWrite, cell))
    }

    fn cells(&self, bytes: Range<usize>) -> Range<usize> {
        bytes.start >> self.cell_shift..((bytes.end - 1) >> self.cell_shift) + 1
    }

    fn kept(&self, touch: Touch, cell: usize) -> &[Stamp] {
        let first = cell * slots(touch);
        self.stamps[touch as usize].get(first..first + slots(touch)).unwrap_or(&[])
    }

    #[cold]
    fn split_cells(&mut self, shift: u32) {
        let parts = 1 << (self.cell_shift - shift);
        for touch in [Touch::Read, Touch::Write, Touch::AtomicRead, Touch::AtomicWrite] {
            let cells = self.stamps[touch as usize].chunks(slots(touch));
            let split = cells.flat_map(|cell| std::iter::repeat_n(cell, parts)).flatten();
            self.stamps[touch as usize] = split.copied().collect();
        }
        self.cell_shift = shift;
    }
}
