//! One call, with its tensors as the kernels take them.

use kernel_days::{
    DType, Result, Rows,
    course::Step,
    device::{Arg, Launch},
    loss::{Batch, Layout, Plan},
};

use crate::Jsd;

pub(crate) struct Job<'a> {
    pub(crate) options: &'a Jsd<'a>,
    pub(crate) batch: Batch<'a>,
    /// Those of the student and the teacher before any widening.
    pub(crate) given_types: [DType; 2],
    pub(crate) layout: Layout<'a>,
    /// The student and the teacher.
    pub(crate) inputs: Vec<Arg<'a>>,
    pub(crate) dstudent: Option<[Arg<'a>; 2]>,
}

impl Job<'_> {
    /// Of the formulas for β = 0, for a mixture and for β = 1, the one that this job needs.
    pub(crate) fn formula<'f>(&self, [forward, mixture, reverse]: [&'f str; 3]) -> &'f str {
        match self.options.beta {
            0.0 => forward,
            1.0 => reverse,
            _ => mixture,
        }
    }

    /// For a kernel that writes it if it is wanted.
    pub(crate) fn gradient(&self) -> [Arg<'_>; 2] {
        self.dstudent.unwrap_or(Rows::absent())
    }

    /// [`Jsd::rounding`], for the coarser of the two inputs.
    pub(crate) fn rounding(&self) -> Option<f32> {
        let each = self.given_types.map(|dtype| self.options.rounding(dtype, self.batch.columns));
        each.into_iter().flatten().reduce(f32::max)
    }

    pub(crate) fn logits_formula(&self) -> &'static str {
        self.formula(["LogitsForwardKl", "LogitsMixture", "LogitsReverseKl"])
    }

    pub(crate) fn by_teams(
        &self,
        step: &Step,
        plan: &Plan,
        name: &str,
        formula: &str,
    ) -> Result<Launch> {
        let name = format!("{name}<{}, {formula}, {plan}>", self.batch.dtype);
        plan.launch(step.kernel(name))
    }

    pub(crate) fn launch(&self, launch: &Launch, parameters: &[&[Arg]]) -> Result<()> {
        self.batch.device.launch(launch, &parameters.concat())
    }
}
