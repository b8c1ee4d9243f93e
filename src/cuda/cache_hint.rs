//! Keeps out a mistake that NVRTC now and then makes where `cp.async` has a cache hint, and that
//! ends in an illegal instruction.
//!
//! It folds a uniform register into the copy's shared address, and then never sets the descriptor
//! that holds the hint. Which kernels get that depends on their shape, so the machine code is read.

use base::Gpu;
use object::{Object, ObjectSection, SectionKind};

/// Turns the hint on, in `vec.cuh`.
pub(super) const OPTION: &str = "--define-macro=KERNEL_DAYS_CACHE_HINT";

const INSTRUCTION_BYTES: usize = 16;
/// The low twelve bits of an LDGSTS with such an address.
const FOLDED_COPY: u16 = 0xdae;

/// Only Hopper's encoding is known, and only there was the hint measured.
pub(super) fn can_be_checked(gpu: &Gpu) -> bool {
    gpu.capability == 90
}

pub(super) fn is_sound(cubin: &[u8]) -> bool {
    let is_folded = |it: &[u8]| u16::from_le_bytes([it[0], it[1]]) & 0xfff == FOLDED_COPY;
    let has_none = |code: &[u8]| !code.chunks_exact(INSTRUCTION_BYTES).any(is_folded);
    object::File::parse(cubin).is_ok_and(|file| {
        let mut text = file.sections().filter(|section| section.kind() == SectionKind::Text);
        text.all(|section| section.data().is_ok_and(has_none))
    })
}
