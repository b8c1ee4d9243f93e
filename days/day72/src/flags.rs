//! The loss's options on the command line. It is public for day 74, which has them all.

use kernel_days::{
    course::Tensors,
    loss::{IGNORE_INDEX, Reduction, Weights},
};

use crate::{CrossEntropy, formula::Formula};

// A doc comment here would replace the day's own in `--help`.
#[expect(missing_docs)]
#[derive(clap::Args)]
pub struct Flags {
    /// The label of the rows that do not count
    #[arg(long, value_name = "LABEL", default_value_t = IGNORE_INDEX)]
    pub ignore_index: i64,
    /// What becomes of the rows' losses
    #[arg(long, ignore_case = true, default_value = "mean")]
    pub reduction: Reduction,
    /// The share of each label that is spread over all the classes
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    label_smoothing: f32,
    /// Take CAP * tanh(logit / CAP) in place of each logit
    #[arg(long, value_name = "CAP")]
    softcap: Option<f32>,
    /// Add this much of the square of each row's log-sum-exp
    #[arg(long, value_name = "WEIGHT", default_value_t = 0.0)]
    z_loss: f32,
}

impl Flags {
    /// The loss, with the labels and the upstream gradient that `inputs` has.
    pub fn cross_entropy<'a>(&self, inputs: &'a Tensors) -> CrossEntropy<'a> {
        let Self { ignore_index, reduction, label_smoothing, softcap, z_loss } = *self;
        let (labels, dloss) = (inputs.optional("labels"), inputs.optional("dloss"));
        let weights = Weights { labels, ignore_index, reduction, dloss };
        CrossEntropy { weights, formula: Formula { smoothing: label_smoothing, softcap, z_loss } }
    }
}
