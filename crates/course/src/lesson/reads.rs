//! What `apply` takes from a file.

use itertools::Itertools;
use kernel_days::{DType, HostTensor};

use super::Extra;
use crate::files::HostTensors;

/// The tensors that `apply` reads from a file.
#[derive(Clone, Copy)]
pub(crate) struct Reads {
    pub(crate) required: &'static [&'static str],
    pub optional: &'static [&'static str],
    pub(crate) extras: &'static [Extra],
    /// The inputs that the kernels take in one type, and the outputs that have the first one's.
    pub alike: &'static [&'static str],
    pub(super) like_the_first: &'static [&'static str],
    /// The inputs that they take in that type, or all in f32.
    pub parameters: &'static [&'static str],
}

impl Reads {
    pub(super) const NOTHING: Self = Self {
        required: &[],
        optional: &[],
        extras: &[],
        alike: &[],
        like_the_first: &[],
        parameters: &[],
    };

    /// The inputs that must become f32 for the kernels to take them together.
    pub(crate) fn to_widen(self, tensors: &HostTensors) -> Vec<&'static str> {
        let dtype = |name: &&str| tensors.get(*name).map(HostTensor::dtype);
        let differ = |names: &[&str]| !names.iter().filter_map(dtype).all_equal();
        let all = [self.alike, self.parameters].concat();
        let names = match (differ(self.alike), differ(&all)) {
            (true, _) => &all,
            (_, true) => self.parameters,
            _ => &[],
        };
        let is_narrow = |name: &&str| matches!(dtype(name), Some(DType::F16 | DType::Bf16));
        names.iter().copied().filter(is_narrow).collect()
    }
}
