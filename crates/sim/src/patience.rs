//! When to take a kernel that is still running for one that never ends.

use crate::argument::Argument;

/// How long a launch may run with no block finishing, in basic blocks: a start, and more for each
/// element of its tensors.
const BASE_STEPS: i64 = 100_000_000;
const STEPS_PER_ELEMENT: i64 = 2000;
/// A tile of a product does far more for each element, but it keeps reading new ones.
const STEPS_WHILE_READING: i64 = 20_000_000;

pub(crate) struct Patience {
    steps: i64,
    tensor_bytes: u64,
    /// The count of bytes read when a block last finished, and when steps were last given.
    read_at_finish: u64,
    read_at_grant: u64,
}

impl Patience {
    pub(crate) fn new(args: &[Argument]) -> Self {
        let pointers = || args.iter().filter_map(Argument::pointer);
        let elements: usize = pointers().map(|it| it.bytes.len() / it.element.bytes).sum();
        Self {
            steps: BASE_STEPS + STEPS_PER_ELEMENT * elements as i64,
            tensor_bytes: pointers().map(|it| it.bytes.len() as u64).sum(),
            read_at_finish: 0,
            read_at_grant: 0,
        }
    }

    /// The steps to allow at the start, and each time that a block finishes.
    pub(crate) fn renew(&mut self, bytes_read: u64) -> i64 {
        (self.read_at_finish, self.read_at_grant) = (bytes_read, bytes_read);
        self.steps
    }

    /// Some more, for a kernel that is still reading, and has not yet read all that there is.
    pub(crate) fn extend(&mut self, bytes_read: u64) -> Option<i64> {
        let has_read = std::mem::replace(&mut self.read_at_grant, bytes_read) < bytes_read;
        let has_more = bytes_read - self.read_at_finish <= self.tensor_bytes;
        (has_read && has_more).then_some(STEPS_WHILE_READING)
    }
}
