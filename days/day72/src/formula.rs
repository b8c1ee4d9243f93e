//! The options that change a row's loss, as the kernels take them. It is public for day 74.

use kernel_days::{DType, Result, Tensor, args, device::Arg, require};

/// The host's side of the kernels' `Formula`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Formula<'a> {
    /// See [`CrossEntropy::label_smoothing`](crate::CrossEntropy::label_smoothing).
    pub smoothing: f32,
    /// See [`CrossEntropy::softcap`](crate::CrossEntropy::softcap).
    pub softcap: Option<f32>,
    /// See [`CrossEntropy::z_loss`](crate::CrossEntropy::z_loss).
    pub z_loss: f32,
    /// See [`CrossEntropy::logit_scale`](crate::CrossEntropy::logit_scale).
    pub logit_scale: Option<f32>,
    /// There if every class has a target of its own.
    pub targets: Option<Targets<'a>>,
}

/// The fields of the kernels' `Against`.
#[derive(Clone, Copy, Debug)]
pub struct Targets<'a> {
    pub(crate) probabilities: Option<&'a Tensor<'a>>,
    /// In f32.
    pub(crate) class_weight: Option<&'a Tensor<'a>>,
    pub(crate) classes: usize,
}

impl<'a> Formula<'a> {
    /// Its type in C++.
    pub fn name(&self) -> String {
        let Some(Targets { probabilities, .. }) = self.targets else {
            return self.layers_around("Options");
        };
        // `Soft` has smoothing and the z-loss in it.
        let inner = Self { smoothing: 0.0, z_loss: 0.0, ..*self }.layers_around("Soft");
        format!("Against<{inner}, {}>", probabilities.map_or(DType::F32, Tensor::dtype))
    }

    // ANCHOR: formula
    /// A layer for each option that is on.
    fn layers_around(&self, innermost: &str) -> String {
        let layers = [
            ("Smoothed", self.smoothing > 0.0),
            ("WithZLoss", self.z_loss > 0.0),
            ("Capped", self.softcap.is_some()),
            ("WithScale", self.logit_scale.is_some()),
        ];
        let layers = layers.into_iter().filter(|&(_, is_on)| is_on);
        layers.fold(innermost.into(), |inner, (layer, _)| format!("{layer}<{inner}>"))
    }
    // ANCHOR_END: formula

    /// Whether every option is off.
    pub fn is_plain(&self) -> bool {
        self.name() == "Options"
    }

    /// The fields of that type.
    pub fn fields(&self) -> Vec<Arg<'a>> {
        let mut fields = args![self.smoothing, self.softcap.unwrap_or(0.0), self.z_loss].to_vec();
        fields.extend(self.logit_scale.map(Arg::from));
        if let Some(Targets { probabilities, class_weight, classes }) = self.targets {
            fields.extend(args![probabilities, class_weight, classes as i64]);
        }
        fields
    }

    /// The floats in its `Partial`, which is a `SoftTally`, a `Spread` or a `Tally`.
    pub fn partial_floats(&self) -> usize {
        match self.targets {
            Some(_) => 4,
            None if self.smoothing > 0.0 => 5,
            None => 3,
        }
    }

    /// Fails if an option is out of range.
    pub fn require_valid(&self) -> Result<()> {
        let Self { smoothing, softcap, z_loss, logit_scale, .. } = *self;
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
        let scale = logit_scale.unwrap_or(1.0);
        require!(
            (1e-10..=1e10).contains(&scale),
            "the logit scale must be from 1e-10 to 1e10, but it is {scale}"
        );
        Ok(())
    }
}
