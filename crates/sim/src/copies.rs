//! Asynchronous copies to shared memory, which may land at any time from their start to the wait.

use base::Fault;

use crate::{
    block::{AsyncCopy, Surroundings, Thread},
    buffer,
    machine::Machine,
    protocol::{Op, Request},
    shadow::{Access, Stamp, Touch},
    sites::SiteId,
};

impl Thread<'_> {
    pub(crate) fn commit_copies(&mut self) {
        self.copies.iter_mut().for_each(|copy| copy.age += 1);
    }
}

impl Machine<'_> {
    pub(crate) fn start_copy(
        &mut self,
        request: Request,
        site: SiteId,
        thread: &mut Thread,
        around: &mut Surroundings,
    ) -> Result<(), Box<Fault>> {
        self.access(Request { op: Op::Read, ..request }, site, thread, around)?;
        thread.copies.push(AsyncCopy { request, site, age: 0 });

        // It might land at once, so whoever used its place before must be done with it by now.
        let (to, width) = (request.value as usize, request.size as usize);
        let Some(array) = self.array_at(to).filter(|&it| self.arrays[it].is_shared()) else {
            return Ok(());
        };
        let (offset, shared) = (to - self.arrays[array].start, &mut around.shared[around.rank]);
        let (shadow, bytes) = (&mut shared.shadows[array], offset..offset + width);
        if bytes.end > self.arrays[array].bytes || !shadow.is_written(bytes.clone()) {
            return Ok(());
        }
        let (touch, stamp) = (Touch::Write, Stamp::new(thread.id, site, self.order.now));
        let Some(rival) = shadow.record(touch, bytes, stamp, &thread.knows, &self.order) else {
            return Ok(());
        };
        let (owner, offset) = (shared.block, offset as isize);
        Err(self.race(Access { touch, stamp, array, owner, offset, width }, rival))
    }

    /// Makes the copies that `wait` waits for.
    pub(crate) fn land_copies(
        &mut self,
        wait: Request,
        thread: &mut Thread,
        around: &mut Surroundings,
    ) -> Result<(), Box<Fault>> {
        if wait.size != 0 {
            thread.commit_copies();
        }
        let due = thread.copies.partition_point(|copy| copy.age > wait.value);
        for AsyncCopy { request, site, .. } in thread.copies.drain(..due).collect::<Vec<_>>() {
            let (from, to) = (request.address, request.value);
            self.access(Request { op: Op::Write, address: to, ..request }, site, thread, around)?;
            // SAFETY: `access` has approved both ranges.
            unsafe { buffer::copy(to as usize, from as usize, request.size as usize) };
        }
        Ok(())
    }
}
