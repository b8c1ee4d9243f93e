//! The options that change a row's loss, as the kernels take them. It is public for day 74.

use kernel_days::{Result, args, device::Arg, require};

/// The host's side of the kernels' `Formula`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Formula {
    /// See [`CrossEntropy::label_smoothing`](crate::CrossEntropy::label_smoothing).
    pub smoothing: f32,
    /// See [`CrossEntropy::softcap`](crate::CrossEntropy::softcap).
    pub softcap: Option<f32>,
    /// See [`CrossEntropy::z_loss`](crate::CrossEntropy::z_loss).
    pub z_loss: f32,
}

impl Formula {
    // ANCHOR: formula
    /// Its type in C++, with a layer for each option that is on.
    pub fn name(&self) -> String {
        let layers = [
            ("Smoothed", self.smoothing > 0.0),
            ("WithZLoss", self.z_loss > 0.0),
            ("Capped", self.softcap.is_some()),
        ];
        let layers = layers.into_iter().filter(|&(_, is_on)| is_on);
        layers.fold("Options".into(), |inner, (layer, _)| format!("{layer}<{inner}>"))
    }
    // ANCHOR_END: formula

    /// Whether every option is off.
    pub(crate) fn is_plain(&self) -> bool {
        self.smoothing == 0.0 && self.z_loss == 0.0 && self.softcap.is_none()
    }

    /// The fields of the kernels' `Options`.
    pub fn fields(&self) -> [Arg<'static>; 3] {
        *args![self.smoothing, self.softcap.unwrap_or_default(), self.z_loss]
    }

    /// The floats in its `Partial`, which is a `Spread` or a `Tally`.
    pub fn partial_floats(&self) -> usize {
        if self.smoothing > 0.0 { 5 } else { 3 }
    }

    /// Fails if an option is out of range.
    pub fn require_valid(&self) -> Result<()> {
        let Self { smoothing, softcap, z_loss } = *self;
        require!(
            (0.0..=1.0).contains(&smoothing),
            "label smoothing must be from 0 to 1, but it is {smoothing}"
        );
        // Kernels multiply by its reciprocal, so that must be an ordinary number too.
        let cap = softcap.unwrap_or(1.0);
        require!(
            (1e-30..=1e30).contains(&cap),
            "softcap must be from 1e-30 to 1e30, or 0 for none, but it is {cap}"
        );
        require!(
            z_loss >= 0.0 && z_loss.is_finite(),
            "z-loss must be 0 or more, but it is {z_loss}"
        );
        Ok(())
    }
}
