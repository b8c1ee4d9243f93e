//! Arguments laid out as C lays out a struct's fields, which is how a kernel receives them.

use std::ops::Range;

pub struct Packed {
    pub words: Vec<u64>,
    /// The bytes that each argument takes.
    pub places: Vec<Range<usize>>,
}

impl Packed {
    /// Each is its bits and its size, which is 4 or 8. Both devices are little-endian.
    pub fn new(arguments: impl ExactSizeIterator<Item = (u64, usize)>) -> Self {
        let count = arguments.len();
        let mut packed = Self { words: vec![0; count], places: Vec::with_capacity(count) };
        for (bits, size) in arguments {
            let start = packed.bytes().next_multiple_of(size);
            packed.words[start / 8] |= bits << (start % 8 * 8);
            packed.places.push(start..start + size);
        }
        packed
    }

    pub fn bytes(&self) -> usize {
        self.places.last().map_or(0, |last| last.end)
    }
}
