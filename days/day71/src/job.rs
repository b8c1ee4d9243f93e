//! One call, with its tensors as the kernels take them.

use kernel_days::{
    DType, Result, Rows,
    device::{Arg, KernelFile, Launch},
};
use ops::{
    Batch,
    rows::{RowPlan, RowPlanner},
};

pub(crate) struct Job<'a> {
    pub(crate) beta: f32,
    /// `None` for log-probabilities.
    pub(crate) temperature: Option<f32>,
    pub(crate) batch: Batch<'a>,
    /// Those of the student and the teacher before any widening.
    pub(crate) given_types: [DType; 2],
    pub(crate) planner: RowPlanner<'a>,
    /// The student and the teacher.
    pub(crate) inputs: Vec<Arg<'a>>,
    pub(crate) dstudent: Option<[Arg<'a>; 2]>,
}

impl Job<'_> {
    /// Of the formulas for β = 0, for a mixture and for β = 1, the one that this job needs.
    pub(crate) fn formula<'f>(&self, [forward, mixture, reverse]: [&'f str; 3]) -> &'f str {
        match self.beta {
            0.0 => forward,
            1.0 => reverse,
            _ => mixture,
        }
    }

    /// For a kernel that writes it if it is wanted.
    pub(crate) fn gradient(&self) -> [Arg<'_>; 2] {
        self.dstudent.unwrap_or(Rows::absent())
    }

    /// How far below 0 the loss can be only because log-probabilities were rounded, and so do not
    /// sum to 1. Only the two ends suffer from that.
    pub(crate) fn rounding(&self) -> Option<f32> {
        let each = self.given_types.map(|dtype| rounding_of_logs(dtype, self.batch.columns));
        is_an_end(self.beta).then_some(each[0].max(each[1]))
    }

    pub(crate) fn logits_formula(&self) -> &'static str {
        self.formula(["LogitsForwardKl", "LogitsMixture", "LogitsReverseKl"])
    }

    pub(crate) fn by_thread_groups(
        &self,
        file: KernelFile,
        plan: &RowPlan,
        name: &str,
        formula: &str,
    ) -> Result<Launch> {
        let name = format!("{name}<{}, {formula}, {plan}>", self.batch.dtype);
        plan.launch(file.kernel(name))
    }

    pub(crate) fn launch(&self, launch: &Launch, parameters: &[&[Arg]]) -> Result<()> {
        self.batch.device.launch(launch, &parameters.concat())
    }
}

/// Whether it is one of the two KL divergences.
pub(crate) fn is_an_end(beta: f32) -> bool {
    beta == 0.0 || beta == 1.0
}

/// A log is rounded in proportion to its size, whose mean is at most log(columns).
pub(crate) fn rounding_of_logs(dtype: DType, columns: usize) -> f32 {
    dtype.epsilon() as f32 * ((columns.max(1) as f32).ln() + 4.0)
}
