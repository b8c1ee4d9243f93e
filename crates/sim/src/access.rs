//! Checks, records and counts one access to memory before it happens.

use base::{Fault, FaultKind};

use crate::{
    arrays::Space,
    block::{Surroundings, Thread},
    counts::Counter,
    machine::Machine,
    order::{ThreadId, Word},
    protocol::{Op, Request},
    recorder::Event,
    shadow::{Access, Shadow, Stamp, Touch},
    sites::SiteId,
};

impl Machine<'_> {
    #[inline(always)]
    pub(crate) fn access(
        &mut self,
        request: Request,
        site: SiteId,
        thread: &mut Thread,
        around: &mut Surroundings,
    ) -> Result<(), Box<Fault>> {
        let (id, address, width) = (thread.id, request.address as usize, request.size as usize);
        let touch = match request.op {
            Op::Read | Op::EngineRead => Touch::Read,
            Op::VolatileRead => Touch::AtomicRead,
            Op::Atomic => Touch::AtomicWrite,
            // After a fence, a volatile store raises a flag. Without one it is a plain store.
            Op::VolatileWrite if thread.knows.has_fenced() => Touch::AtomicWrite,
            _ => Touch::Write,
        };
        let (index, rank, offset) = match self.array_at(address) {
            Some(index) => (index, around.rank, (address - self.arrays[index].start) as isize),
            None if self.program.is_guard(address) => return Ok(()),
            None => self.nearest(address, around),
        };
        let stamp = Stamp::new(id, site, self.order.now);
        let access =
            Access { touch, stamp, array: index, owner: around.shared[rank].block, offset, width };
        let array = &mut self.arrays[index];
        if offset < 0 || offset as usize + width > array.bytes {
            return Err(self.out_of_bounds(access, address));
        }
        if address & (width - 1) != 0 {
            return Err(self.misaligned(access, address));
        }

        let bytes = offset as usize..offset as usize + width;
        let reads = !touch.changes() || request.op == Op::Atomic;
        let is_shared = array.is_shared();
        let (rival, is_unwritten) = match &mut array.space {
            Space::Global { shadow: None, .. } if touch.changes() => {
                return Err(self.write_to_input(access));
            }
            Space::Global { shadow, written } => {
                let is_unwritten =
                    reads && written.is_some_and(|written| !written.all(bytes.clone()));
                if let (true, Some(written)) = (touch.changes(), written) {
                    written.mark(bytes.clone());
                }
                let record = |shadow: &mut Shadow| {
                    shadow.record(touch, bytes, stamp, &thread.knows, &self.order)
                };
                (shadow.as_mut().and_then(record), is_unwritten)
            }
            Space::Shared => {
                if rank != around.rank {
                    self.visit(access, rank, around)?;
                }
                let shadow = &mut around.shared[rank].shadows[index];
                let is_unwritten = reads && !shadow.is_written(bytes.clone());
                (shadow.record(touch, bytes, stamp, &thread.knows, &self.order), is_unwritten)
            }
        };
        if let Some(rival) = rival {
            return Err(self.race(access, rival));
        }
        if is_unwritten && self.unwritten_read.is_none() {
            self.unwritten_read = Some(*self.unwritten(access, thread));
        }
        if !matches!(touch, Touch::Read | Touch::Write) {
            self.hand_over(access, reads, thread);
        }
        if self.is_counting {
            let place = if is_shared { offset as usize } else { address };
            self.count(access, request.op, place, around.phase);
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn array_at(&self, address: usize) -> Option<usize> {
        self.arrays.iter().position(|array| address.wrapping_sub(array.start) < array.bytes)
    }

    pub(crate) fn word_at(&self, address: usize, around: &Surroundings) -> Word {
        let (index, rank, offset) = self.locate(address, around);
        self.word(index, around.shared[rank].block, offset)
    }

    fn word(&self, array: usize, owner: u32, offset: isize) -> Word {
        (array, if self.arrays[array].is_shared() { owner } else { 0 }, offset as usize)
    }

    fn locate(&self, address: usize, around: &Surroundings) -> (usize, usize, isize) {
        match self.array_at(address) {
            Some(index) => (index, around.rank, (address - self.arrays[index].start) as isize),
            None => self.nearest(address, around),
        }
    }

    #[inline(always)]
    fn count(&mut self, access: Access, op: Op, address: usize, phase: u32) {
        let Access { touch, stamp, width, .. } = access;
        let array = &self.arrays[access.array];
        if op == Op::Atomic {
            self.counter.counts.atomics += 1;
        }
        if array.name.is_empty() {
            return; // mostly constants, which a GPU keeps in its instructions
        }
        let lane = usize::from(stamp.id().thread % 32);
        let batch = Counter::batch(stamp.site, touch, array.is_shared());
        let turn = match op {
            Op::Atomic => None,
            Op::EngineRead | Op::EngineWrite => {
                self.counter.note_bytes(batch, width);
                None
            }
            _ => Some(self.counter.note(batch, lane, address, width)),
        };
        if let Some(recorder) = &mut self.recorder {
            let by_engine = matches!(op, Op::EngineRead | Op::EngineWrite);
            recorder.note(Event { access, phase, turn, by_engine });
        }
    }

    fn hand_over(&mut self, access: Access, reads: bool, thread: &mut Thread) {
        let word = self.word(access.array, access.owner, access.offset);
        if reads {
            self.order.acquire(word, thread.id, &mut thread.knows);
        }
        if access.touch.changes() {
            self.order.release(word, thread.id, &thread.knows);
        }
    }

    /// The array that `address` is in or closest to, counting other blocks' shared memory, with
    /// the rank of its block and the offset.
    #[cold]
    fn nearest(&self, address: usize, around: &Surroundings) -> (usize, usize, isize) {
        let own =
            self.arrays.iter().enumerate().map(|(index, array)| (index, around.rank, array.start));
        let parked =
            around.shared.iter().enumerate().filter(|(rank, _)| *rank != around.rank).flat_map(
                |(rank, shared)| {
                    shared
                        .parked()
                        .iter()
                        .enumerate()
                        .map(move |(index, buffer)| (index, rank, buffer.address()))
                },
            );
        let placed = own
            .chain(parked)
            .map(|(index, rank, start)| (index, rank, address.wrapping_sub(start) as isize));
        let distance = |&(index, _, offset): &(usize, usize, isize)| {
            if offset < 0 {
                offset.unsigned_abs()
            } else {
                offset.unsigned_abs().saturating_sub(self.arrays[index].bytes)
            }
        };
        placed.min_by_key(distance).unwrap_or_default()
    }

    /// Another block's shared memory exists only while that block is known to be running.
    fn visit(
        &self,
        access: Access,
        rank: usize,
        around: &mut Surroundings,
    ) -> Result<(), Box<Fault>> {
        if !around.has_met {
            return Err(self.early_visit(access));
        }
        if around.shared[rank].is_gone {
            return Err(self.late_visit(access));
        }
        around.shared[rank].visit = Some(access);
        Ok(())
    }

    /// What `in_block(shared, rank)` gives.
    pub(crate) fn address_in_block(
        &self,
        request: Request,
        site: SiteId,
        id: ThreadId,
        around: &Surroundings,
    ) -> Result<u64, Box<Fault>> {
        let (index, _, offset) = self.nearest(request.address as usize, around);
        let (rank, blocks) = (request.value as usize, around.shared.len());
        let problem = if !self.arrays[index].is_shared() {
            "asks for another block's copy of something that is not in shared memory.".to_owned()
        } else if rank >= blocks {
            format!(
                "asks for {} in rank {} of a cluster of {blocks}.",
                self.arrays[index].name, rank as isize
            )
        } else if rank == around.rank {
            return Ok(request.address);
        } else {
            return Ok(
                around.shared[rank].parked()[index].address().wrapping_add_signed(offset) as u64
            );
        };
        Err(self.fault(FaultKind::OutOfBounds, format!("{} {problem}", self.who(id)), &[site]))
    }
}
