//! The faults after which a whole program's launch goes on: races, and reads of unwritten memory.

use base::{Fault, FaultKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    block::Thread,
    buffer,
    machine::Machine,
    order::{ThreadId, Tier, Time},
    protocol::Op,
    shadow::{Access, Stamp, Touch},
    sites::SiteId,
    warp::UNWRITTEN,
};

#[derive(Default)]
pub(crate) struct Findings {
    races: Vec<Fault>,
    /// The pairs of sites that those are about.
    racing: FxHashSet<[SiteId; 2]>,
    /// They are held back because the write may yet come, and then the real fault is a race.
    unwritten: Vec<(SiteId, Fault)>,
    /// Who first wrote each word that was unwritten until an exchange or a volatile store, and when.
    first_posts: FxHashMap<usize, (ThreadId, Time)>,
    /// The running thread's writes to what another has written, each with what it found there.
    rewrites: Vec<Rewrite>,
    /// The first shuffle from a lane that took no part. It is harmless unless its value is used.
    pub(crate) stray_shuffle: Option<(ThreadId, SiteId)>,
}

struct Rewrite {
    access: Access,
    earlier: Stamp,
    address: usize,
    replaced: u64,
}

impl Findings {
    pub(crate) fn into_faults(self) -> impl Iterator<Item = Fault> {
        let Self { races, racing, unwritten, .. } = self;
        let is_alone = move |site: &SiteId| !racing.iter().any(|pair| pair.contains(site));
        races
            .into_iter()
            .chain(unwritten.into_iter().filter(move |it| is_alone(&it.0)).map(|it| it.1))
    }
}

/// The bytes of an access that has been allowed.
pub(crate) fn value_at(address: usize, bytes: usize) -> u64 {
    let mut value = 0u64;
    // SAFETY: an address that has been allowed stays mapped while its thread lives.
    unsafe { buffer::copy(&raw mut value as usize, address, bytes.min(8)) };
    value
}

impl Machine<'_> {
    /// `replaced` is what a write found at `address`, if it has already been made.
    #[cold]
    pub(crate) fn found_race(
        &mut self,
        access: Access,
        (touch, earlier): (Touch, Stamp),
        address: usize,
        replaced: Option<u64>,
        thread: &Thread,
    ) -> Result<(), Box<Fault>> {
        // A loop of compare-and-swap may begin with a plain read, since a stale value does no harm.
        let is_guess = |touch, stamp: Stamp| {
            touch == Touch::Read && self.updates.guesses.contains(&stamp.site())
        };
        if is_guess(touch, earlier) && access.touch == Touch::AtomicWrite
            || is_guess(access.touch, access.stamp) && touch == Touch::AtomicWrite
        {
            return Ok(());
        }
        let word = self.word(access.array, access.owner, access.offset);
        if touch == Touch::AtomicWrite
            && self.order.has_taken_from(earlier.id(), word, thread.id, &thread.knows)
        {
            return Ok(());
        }
        if !self.goes_on {
            return Err(self.race(access, (touch, earlier)));
        }
        // Such a kernel counts on its lanes keeping step, which they do only while checked.
        let is_in_warp = self.order.tier(earlier.id(), thread.id) == Tier::Warp;
        self.needs_every_block |= is_in_warp && [touch, access.touch].contains(&Touch::AtomicRead);
        if [touch, access.touch] == [Touch::Write; 2] && access.width <= 8 {
            let replaced = replaced.unwrap_or_else(|| value_at(address, access.width));
            self.findings.rewrites.push(Rewrite { access, earlier, address, replaced });
        } else {
            self.keep_race(access, (touch, earlier));
        }
        Ok(())
    }

    /// At the end of a thread's turn. Threads that all write one value, as to a flag, do no harm.
    #[inline(always)]
    pub(crate) fn judge_rewrites(&mut self) {
        while let Some(Rewrite { access, earlier, address, replaced }) =
            self.findings.rewrites.pop()
        {
            if value_at(address, access.width) != replaced {
                self.keep_race(access, (Touch::Write, earlier));
            }
        }
    }

    /// After a whole program's launch. The NaN that such a shuffle gives keeps its bits through
    /// arithmetic, so it can be found among the results.
    pub(crate) fn spoiled_result(&self) -> Option<Box<Fault>> {
        let (id, site) = self.findings.stray_shuffle?;
        let is_spoiled = |address| {
            let word = value_at(address, 4) as u32 & !(1 << 31);
            [UNWRITTEN as u32, (UNWRITTEN >> 32) as u32].contains(&word)
        };
        let element = self.arrays.iter().find_map(|array| {
            let touched = array.touched.as_ref()?;
            let runs = touched.bits[1..].iter().flat_map(|bits| bits.runs(touched.within.clone()));
            let mut words =
                runs.flat_map(|run| (run.start.next_multiple_of(4)..run.end / 4 * 4).step_by(4));
            Some(array.element(words.find(|offset| is_spoiled(array.start + offset))? as isize, 4))
        })?;
        let story = format!(
            "{} shuffles from a lane that takes no part, and the garbage that it gets reaches \
             {element}. Let every lane make the shuffle, with a harmless value if it has none.",
            self.who(id)
        );
        Some(self.fault(FaultKind::Unwritten, story, &[site]))
    }

    fn keep_race(&mut self, access: Access, rival: (Touch, Stamp)) {
        if self.findings.racing.insert([rival.1.site(), access.stamp.site()]) {
            self.findings.races.push(*self.race(access, rival));
        }
    }

    /// For an atomic or volatile access to global memory. Blocks run in order here, so a flag that
    /// nothing has cleared is always raised by the time that a later block polls it.
    pub(crate) fn check_post(&mut self, access: Access, op: Op, is_first: bool, thread: &Thread) {
        let address = self.arrays[access.array].start + access.offset as usize;
        if matches!(op, Op::Exchange | Op::VolatileWrite) {
            if is_first {
                self.findings.first_posts.insert(address, (thread.id, self.order.now));
            }
        } else if let Some(&(poster, time)) = self.findings.first_posts.get(&address)
            && poster.block != thread.id.block
            && !self.order.is_behind(poster, time, thread.id, &thread.knows)
            && self.findings.unwritten.iter().all(|(known, _)| *known != access.stamp.site())
        {
            let story = format!(
                ", which holds garbage until block {} writes it, and that may be later. Is a \
                 cudaMemset missing or too short?",
                poster.block
            );
            let fault = self.about(FaultKind::Unwritten, access, &story);
            self.findings.unwritten.push((access.stamp.site(), *fault));
        }
    }

    #[cold]
    pub(crate) fn found_unwritten(&mut self, access: Access, thread: &Thread) {
        let site = access.stamp.site();
        if self.findings.unwritten.iter().all(|(known, _)| *known != site) {
            self.findings.unwritten.push((site, *self.unwritten(access, thread)));
        }
    }
}
