//! The limit of a job that arithmetic bounds, and not memory.

use kernel_days::{Device, Result};
use rand::{SeedableRng, rngs::StdRng};

use super::{Spec, Tensors, inputs};

/// The bare matrix products that a job cannot do without, as cuBLAS does them.
pub struct Limit {
    pub operations: usize,
    tensors: Vec<Spec>,
    pub run: fn(&Device, &mut Tensors) -> Result<()>,
    /// Launches what keeps the GPU all but idle before each timed run.
    pub pause: Option<Pause>,
}

pub(crate) type Pause = fn(&Device) -> Result<()>;

impl Limit {
    /// `run` gets random `tensors` of its own. The job takes so many `operations`, counting a
    /// multiplication and an addition as two.
    pub fn new(
        operations: usize,
        tensors: Vec<Spec>,
        run: fn(&Device, &mut Tensors) -> Result<()>,
    ) -> Self {
        Self { operations, tensors, run, pause: None }
    }

    /// For a job that is held against peers so short that their pauses keep the GPU's clock up.
    pub fn after_pauses(self, pause: Pause) -> Self {
        Self { pause: Some(pause), ..self }
    }

    pub fn tensors(&self, device: &Device) -> Result<Tensors> {
        inputs::random(device, &self.tensors, 0, &mut StdRng::seed_from_u64(0))
    }
}
