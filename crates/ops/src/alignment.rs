//! How wide an access some tensors allow, going by where they begin.

use kernel_days::{Rows, Tensor};

/// Of tensors of one type that a kernel goes through side by side. A vector is up to 16 bytes of
/// neighbouring elements, and must begin at a multiple of its own size.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    /// In elements, with the bits of every address, and of every distance between two, ORed.
    addresses: usize,
    distances: usize,
}

impl Alignment {
    /// The inputs have the output's type.
    pub fn new(inputs: &[&Tensor], output: &Tensor) -> Self {
        let size = output.dtype().size();
        let (full, first) = (output.dtype().vector_width(), output.address() as usize / size);
        let others = inputs.iter().map(|input| input.address() as usize / size);
        let distances = others.fold(full, |all, other| all | other.abs_diff(first));
        Self { addresses: distances | first, distances }
    }

    /// The same for rows that may lie apart, each tensor's at its own stride.
    pub(crate) fn of_rows(first: &Rows, others: &[&Rows]) -> Self {
        let spans: Vec<_> = others.iter().map(|rows| rows.span()).collect();
        let Self { addresses, distances } = Self::new(&spans, first.span());
        let drift = others.iter().fold(0, |all, rows| all | rows.stride().abs_diff(first.stride()));
        Self { addresses: addresses | drift | first.stride(), distances: distances | drift }
    }

    /// The most elements in a vector if each run of `length` is to be whole vectors.
    pub fn even_width(self, length: usize) -> usize {
        1 << (self.addresses | length).trailing_zeros()
    }

    /// The most if runs may have a head and a tail to peel, so that the tensors need only lie
    /// alike.
    pub fn peeled_width(self) -> usize {
        1 << self.distances.trailing_zeros()
    }
}
