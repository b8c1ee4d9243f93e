//! Puts each fault into words that a learner can act on.

use base::{Dim3, Fault, FaultKind};
use itertools::Itertools;

use crate::{
    arrays::Space,
    block::Thread,
    machine::Machine,
    order::{ThreadId, Tier},
    protocol::{Op, Request},
    shadow::{Access, Stamp, Touch},
    sites::SiteId,
};

/// `7` in one dimension, and `(3, 1)` in more.
fn position(size: Dim3, index: usize) -> String {
    match (size.0, size.coordinates(index)) {
        ([_, 1, 1], _) => index.to_string(),
        ([_, _, 1], [x, y, _]) => format!("({x}, {y})"),
        (_, [x, y, z]) => format!("({x}, {y}, {z})"),
    }
}

fn verb(touch: Touch) -> &'static str {
    match touch {
        Touch::Read | Touch::AtomicRead => "reads",
        Touch::Write => "writes",
        Touch::AtomicWrite => "atomically updates",
    }
}

impl Machine<'_> {
    /// `story`, followed by the source line of each site.
    #[cold]
    pub(crate) fn fault(&self, kind: FaultKind, story: String, sites: &[SiteId]) -> Box<Fault> {
        let lines = sites.iter().map(|&site| self.sites.line(site));
        Box::new(self.launch.fault(kind, story).at(lines.filter(|line| line.number > 0)))
    }

    pub(crate) fn who(&self, id: ThreadId) -> String {
        format!(
            "thread {} of {}",
            position(self.launch.block, id.thread.into()),
            self.block_name(id.block)
        )
    }

    fn block_name(&self, block: u32) -> String {
        format!("block {}", position(self.launch.grid, block as usize))
    }

    /// As in "thread 3 of block 0 reads x[12]".
    fn deed(&self, access: Access) -> String {
        let (id, array) = (access.stamp.id(), &self.arrays[access.array]);
        let element = array.element(access.offset, access.width);
        let is_remote = array.is_shared() && access.owner != id.block;
        let place = if is_remote {
            format!(" in {}", self.block_name(access.owner))
        } else {
            String::new()
        };
        format!("{} {} {element}{place}", self.who(id), verb(access.touch))
    }

    pub(crate) fn about(&self, kind: FaultKind, access: Access, rest: &str) -> Box<Fault> {
        self.fault(kind, self.deed(access) + rest, &[access.stamp.site()])
    }

    #[cold]
    pub(crate) fn race(&self, access: Access, (touch, earlier): (Touch, Stamp)) -> Box<Fault> {
        let one_is_atomic = touch == Touch::AtomicWrite || access.touch == Touch::AtomicWrite;
        let sites = [earlier.site(), access.stamp.site()];
        let is_one_update =
            [sites, [sites[1], sites[0]]].iter().any(|it| self.updates.plain.contains(it));
        let advice = match self.order.tier(earlier.id(), access.stamp.id()) {
            _ if one_is_atomic => {
                "An atomic is safe only against other atomics: make both atomic, or put a \
                 barrier between them."
            }
            _ if touch == Touch::Write && access.touch == Touch::Write => {
                "Let only one thread write it, or use an atomic, or put a barrier between the two."
            }
            _ if is_one_update => {
                "Several threads update this word, and one can undo another's work: use an atomic, \
                 such as atomicAdd."
            }
            Tier::Thread | Tier::Warp => {
                "The lanes of a warp need not run in lockstep: put __syncwarp() or \
                 __syncthreads() between the two."
            }
            Tier::Block if self.order.has_hand_overs() => {
                "Put __syncthreads() between the two, or have one signal to the other only when \
                 it is done."
            }
            Tier::Block => "Put __syncthreads() between the two.",
            Tier::Cluster => "Put cluster_sync() between the two.",
            Tier::Grid => {
                "Blocks run in any order, and a fence does not wait for them: use two launches, \
                 or hand over with a fence and then an atomic."
            }
        };
        let first = self.deed(Access { touch, stamp: earlier, ..access });
        let (second, verb) = (self.who(access.stamp.id()), verb(access.touch));
        let story = format!(
            "{first} and {second} {verb} it, and nothing decides which comes first. {advice}"
        );
        self.fault(FaultKind::Race, story, &sites)
    }

    pub(crate) fn early_visit(&self, access: Access) -> Box<Fault> {
        self.about(
            FaultKind::Race,
            access,
            ", which may not have started yet. Call wait_for_cluster_start() first.",
        )
    }

    pub(crate) fn late_visit(&self, access: Access) -> Box<Fault> {
        self.about(
            FaultKind::Race,
            access,
            ", which may have finished by then. Call cluster_sync() before a block returns.",
        )
    }

    #[cold]
    pub(crate) fn unwritten(&self, access: Access, thread: &Thread) -> Box<Fault> {
        let array = &self.arrays[access.array];
        let address = array.start.wrapping_add_signed(access.offset) as u64;
        let is_coming = thread
            .copies
            .iter()
            .any(|copy| address.wrapping_sub(copy.request.value) < u64::from(copy.request.size));
        let advice = match (is_coming, array.is_shared()) {
            (true, _) => " A copy is on its way there: call wait_for_copies() first.",
            (false, true) => " Shared memory does not start at zero.",
            (false, false) if array.lines.is_empty() => "",
            (false, false) => {
                " cudaMalloc clears nothing: is a cudaMemcpy or a cudaMemset missing or too short?"
            }
        };
        let rest = format!(", which nothing has written.{advice}");
        self.about(FaultKind::Unwritten, access, &rest).at(array.lines.clone()).into()
    }

    #[cold]
    pub(crate) fn write_to_input(&self, access: Access) -> Box<Fault> {
        let why = match self.arrays[access.array].space {
            Space::Constant => ", but a kernel can only read __constant__ and const variables.",
            _ => ", but the host passed that tensor as an input.",
        };
        self.about(FaultKind::OutOfBounds, access, why)
    }

    #[cold]
    pub(crate) fn out_of_bounds(&self, access: Access, address: usize) -> Box<Fault> {
        let array = &self.arrays[access.array];
        let is_null = address < 1 << 32;
        if let Space::Forbidden(kind, story) = &array.space
            && is_null == (array.start == 0)
        {
            let (who, verb) = (self.who(access.stamp.id()), verb(access.touch));
            let story = match &array.name[..] {
                "" => format!("{who} {verb} through a pointer that {story}"),
                name => format!("{}, but {name} {story}", self.deed(access)),
            };
            return self.fault(*kind, story, &[access.stamp.site()]).at(array.lines.clone()).into();
        }
        if is_null || array.name.is_empty() {
            let pointer =
                if is_null { "a null pointer" } else { "a pointer that leads to no array" };
            let story = format!(
                "{} {} through {pointer}.",
                self.who(access.stamp.id()),
                verb(access.touch)
            );
            return self.fault(FaultKind::OutOfBounds, story, &[access.stamp.site()]);
        }
        let unit = array.unit(access.width);
        let extent = if access.width > unit {
            format!(" and the {} after it", access.width / unit - 1)
        } else {
            String::new()
        };
        let (name, count) = (&array.name, array.bytes / unit);
        let size = match array.kind.lengths[..] {
            [_, _, ..] => array.kind.lengths.iter().join(" x "),
            _ => count.to_string(),
        };
        let cause = self.likely_cause(access).map(|cause| format!(" {cause}")).unwrap_or_default();
        let rest = format!("{extent}, but {name} has {size} elements.{cause}");
        self.about(FaultKind::OutOfBounds, access, &rest).at(array.lines.clone()).into()
    }

    #[cold]
    pub(crate) fn misaligned(&self, access: Access, address: usize) -> Box<Fault> {
        let (width, past) = (access.width, address % access.width);
        let rest = format!(
            " in one access of {width} bytes, but it lies {past} bytes past a multiple of {width}."
        );
        self.about(FaultKind::Misaligned, access, &rest)
    }

    #[cold]
    pub(crate) fn endless_loop(&self, id: ThreadId) -> Box<Fault> {
        let is_loop = |site: &&SiteId| {
            let line = self.sites.line(**site).text;
            line.split(|letter: char| !letter.is_alphanumeric())
                .any(|word| ["for", "while"].contains(&word))
        };
        let site = self.overtime.iter().find(is_loop).or(self.overtime.last());
        let story = format!(
            "{} is still running long after a job of this size should have ended. Its loop never \
             ends, or waits for something that never comes.",
            self.who(id)
        );
        self.fault(FaultKind::EndlessLoop, story, site.copied().as_slice())
    }

    /// A thread that has gone wrong on its own.
    #[cold]
    pub(crate) fn runaway(&self, request: Request, site: SiteId, id: ThreadId) -> Box<Fault> {
        let what = match request.op {
            Op::BadIndex => {
                &format!("uses index {} of a local array, past its ends.", request.value as i32)
            }
            Op::LocalOverrun => "writes past the end of a local array.",
            Op::FailedAssert => "fails an assertion.",
            Op::BadDivision if request.address == 0 => "divides an integer by zero.",
            Op::BadDivision => "divides the most negative integer by -1, which overflows.",
            Op::MissingReturn => "reaches the end of a function that should return a value.",
            Op::Unclamped => {
                "converts a float that does not fit its integer, or shifts by the whole width or \
                 more. A GPU clamps both, but the simulator cannot in this form: use a plain \
                 variable, as in `(int)x` or `x << n`."
            }
            Op::Unordered => {
                "evaluates operands whose order may matter, and the simulator cannot give them a \
                 GPU's order in this form: compute each in a statement of its own."
            }
            Op::BadInstruction => "reaches a trap.",
            Op::BadAddress if request.size != 0 => {
                "gives printf a bad pointer: do its arguments match the format, and each %s a string?"
            }
            Op::BadAddress if !self.program.is_below_stack(request.address) => {
                "follows or calls a pointer that leads nowhere."
            }
            _ => {
                "runs out of stack, for arrays or for recursion. A GPU gives a thread at most 512 KiB."
            }
        };
        let is_overrun = matches!(request.op, Op::BadIndex | Op::LocalOverrun);
        let kind = if is_overrun { FaultKind::OutOfBounds } else { FaultKind::Crash };
        self.fault(kind, format!("{} {what}", self.who(id)), &[site])
    }
}
