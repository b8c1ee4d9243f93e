//! Describes a tensor, and makes it: poisoned, or full of seeded random data.

use rand::{RngExt, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::{DType, Device, HostTensor, Result, Shape, Tensor};

/// A larger tensor repeats this many values, copied on the device. The number is prime, so no two
/// rows or groups are alike.
const PERIOD: usize = 1_000_003;

/// An input or output of an operator.
#[derive(Clone, Debug)]
pub struct Spec {
    pub(super) name: &'static str,
    dtype: DType,
    shape: Vec<usize>,
    mean: f32,
    spread: f32,
}

impl Spec {
    /// As an input, it holds random values around 0 with a spread of about 1.
    pub fn new(name: &'static str, dtype: DType, shape: &[usize]) -> Self {
        Self { name, dtype, shape: shape.to_vec(), mean: 0.0, spread: 1.0 }
    }

    /// Gives its random values this mean and spread instead.
    pub fn values(self, mean: f32, spread: f32) -> Self {
        Self { mean, spread, ..self }
    }

    pub(super) fn poisoned(&self, device: &Device, offset: usize) -> Result<Tensor<'static>> {
        self.allocate(device, offset, None)
    }

    pub(super) fn random(
        &self,
        device: &Device,
        offset: usize,
        rng: &mut StdRng,
    ) -> Result<Tensor<'static>> {
        let count = (Shape::new(&self.shape)?.elements() + offset).min(PERIOD);
        let mut values = Vec::with_capacity(count);
        // Normal values in patches, each with a mean and spread of its own: with one distribution
        // throughout, a kernel that used its neighbour's statistics would pass.
        while values.len() < count {
            let length = (1 << rng.random_range(4..14)).min(count - values.len());
            let (mean, spread) = (rng.random_range(-0.5..0.5), rng.random_range(0.6..1.3));
            let patch = (0..length).map(|_| mean + spread * rng.sample::<f32, _>(StandardNormal));
            values.extend(patch.map(|value: f32| self.mean + self.spread * value));
        }
        let pattern = HostTensor::new(self.dtype, &[count], &values)?;
        self.allocate(device, offset, Some(pattern.bytes()))
    }

    fn allocate(
        &self,
        device: &Device,
        offset: usize,
        pattern: Option<&[u8]>,
    ) -> Result<Tensor<'static>> {
        let elements = Shape::new(&self.shape)?.elements();
        device.allocate(self.dtype, &[offset + elements], pattern)?.narrow(offset, &self.shape)
    }
}
