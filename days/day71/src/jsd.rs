//! The operator's API.

use kernel_days::{DType, Device, Result, Rows, Tensor, require};
use ops::{Batch, Weights, rows::RowPlanner};

use crate::{
    job::Job,
    launch::{self, Launcher},
};

/// The generalised Jensen-Shannon divergence of a student q from a teacher p, as Liger-Kernel
/// defines it. With `m = β·p + (1 - β)·q`, a row's loss is `β·KL(p‖m) + (1 - β)·KL(q‖m)`. By
/// convention β = 0 means `KL(p‖q)`, and β = 1 means `KL(q‖p)`.
///
/// Student, teacher and gradient have one shape, with the classes along the last axis. The gradient
/// has the student's type. The loss is one f32: the mean over the rows that are not ignored.
///
/// The teacher may have another type than the student. Neither is rounded: whichever of the three
/// is not f32 goes through a copy in f32, which takes working memory and one more pass.
///
/// For β between 0 and 1 the loss is never negative, and keeps its digits down to about 1e-9. At
/// the two ends, log-probabilities that do not quite sum to 1 move it by as much, and a negative
/// loss that their rounding explains is given as 0. [`Self::logits`] normalises them first, and so
/// does not have that weakness.
///
/// On a GPU a call only queues the work: it does not wait or copy, and once warm it does not
/// allocate device memory.
#[derive(Clone, Copy, Debug)]
pub struct Jsd<'a> {
    pub(crate) beta: f32,
    /// `None` for log-probabilities.
    pub(crate) temperature: Option<f32>,
    pub(crate) weights: Weights<'a>,
}

impl<'a> Jsd<'a> {
    /// Of log-probabilities, with every row counted. `beta` is from 0 to 1.
    pub fn new(beta: f32) -> Self {
        Self { beta, temperature: None, weights: Weights::default() }
    }

    /// Of logits instead, which are divided by `temperature` and go through softmax.
    pub fn logits(self, temperature: f32) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    /// One label a row, in i32 or i64. A row whose label is the ignore index is not read, and has a
    /// gradient of 0. A label out of range gives NaN, and [`Device::check_labels`] names its row.
    pub fn labels(self, labels: &'a Tensor<'a>) -> Self {
        Self { weights: Weights { labels: Some(labels), ..self.weights }, ..self }
    }

    /// The label of the rows that do not count, in place of -100.
    pub fn ignore_index(self, ignore_index: i64) -> Self {
        Self { weights: Weights { ignore_index, ..self.weights }, ..self }
    }

    /// Multiplies the gradient by `dloss`, one number, before it is rounded. Loss scaling needs
    /// this, and not [`Self::backward`], because by then f16 has flushed small gradients to 0.
    pub fn upstream(self, dloss: &'a Tensor<'a>) -> Self {
        Self { weights: Weights { dloss: Some(dloss), ..self.weights }, ..self }
    }

    /// Writes `loss`.
    pub fn loss<'t>(
        &self,
        device: &Device,
        student: impl Into<Rows<'t>>,
        teacher: impl Into<Rows<'t>>,
        loss: &mut Tensor,
    ) -> Result<()> {
        self.run(launch::best, device, [student.into(), teacher.into()], loss, None)
    }

    /// The forward pass of training. Writes `loss`, and its gradient by the student in `dstudent`.
    pub fn loss_and_gradient<'t>(
        &self,
        device: &Device,
        student: impl Into<Rows<'t>>,
        teacher: impl Into<Rows<'t>>,
        loss: &mut Tensor,
        dstudent: impl Into<Rows<'t>>,
    ) -> Result<()> {
        self.run(
            launch::best,
            device,
            [student.into(), teacher.into()],
            loss,
            Some(dstudent.into()),
        )
    }

    /// The backward pass, for an upstream gradient that comes later: multiplies `dstudent` by
    /// `dloss`, one number. If that is 1, it touches nothing else.
    pub fn backward<'t>(
        device: &Device,
        dloss: &Tensor,
        dstudent: impl Into<Rows<'t>>,
    ) -> Result<()> {
        let dstudent = dstudent.into();
        dstudent.dtype().require_float("dstudent")?;
        let weights = Weights { dloss: Some(dloss), ..Weights::default() };
        weights.require_for(dstudent.shape())?;
        launch::backward(device, weights.widened_dloss(device)?.as_ref().unwrap_or(dloss), dstudent)
    }

    pub(crate) fn run(
        &self,
        launch: Launcher,
        device: &Device,
        [student, teacher]: [Rows; 2],
        loss: &mut Tensor,
        dstudent: Option<Rows>,
    ) -> Result<()> {
        self.require_valid()?;
        let mut batch = Batch::new(device, "student", &student, self.weights, loss)?;
        teacher.dtype().require_float("teacher")?;
        let (wanted, given) = (student.shape(), teacher.shape());
        require!(given == wanted, "teacher must have the shape {wanted}, but it has {given}");
        dstudent.iter().try_for_each(|dstudent| dstudent.require_like("dstudent", &student))?;
        let given_types = [student.dtype(), teacher.dtype()];
        if student.dtype() == teacher.dtype() {
            return self.run_alike(launch, batch, given_types, [student, teacher], loss, dstudent);
        }

        // Only f32 holds every value of two different types.
        batch.dtype = DType::F32;
        let wide_student = self.weights.widened(device, &student)?;
        let wide_teacher = self.weights.widened(device, &teacher)?;
        let pair = [
            wide_student.as_ref().map_or(student, Rows::from),
            wide_teacher.as_ref().map_or(teacher, Rows::from),
        ];
        match dstudent {
            Some(dstudent) if dstudent.dtype() != DType::F32 => {
                let mut wide = device.scratch(DType::F32, dstudent.shape())?;
                self.run_alike(launch, batch, given_types, pair, loss, Some((&mut wide).into()))?;
                // Ignored rows too, for their zeros.
                Weights::default().convert(device, &(&wide).into(), dstudent)
            }
            dstudent => self.run_alike(launch, batch, given_types, pair, loss, dstudent),
        }
    }

    /// On tensors that all have the batch's type.
    fn run_alike(
        &self,
        launch: Launcher,
        batch: Batch,
        given_types: [DType; 2],
        [student, teacher]: [Rows; 2],
        loss: &mut Tensor,
        mut dstudent: Option<Rows>,
    ) -> Result<()> {
        let planner =
            RowPlanner::of_rows(batch.device.gpu(), &student, Some(&teacher), dstudent.as_ref());
        let inputs = [student.input(), teacher.input()].concat();
        let dstudent = dstudent.as_mut().map(Rows::output).transpose()?;
        let job = Job {
            beta: self.beta,
            temperature: self.temperature,
            batch,
            given_types,
            planner,
            inputs,
            dstudent,
        };
        launch(&job, loss)
    }

    pub(crate) fn require_valid(&self) -> Result<()> {
        let (beta, temperature) = (self.beta, self.temperature.unwrap_or(1.0));
        require!((0.0..=1.0).contains(&beta), "beta must be from 0 to 1, but it is {beta}");
        require!(
            beta == 0.0 || beta >= 1e-30,
            "beta must be 0 or at least 1e-30, but it is {beta:e}"
        );
        require!(
            (1e-30..=1e30).contains(&temperature),
            "the temperature must be from 1e-30 to 1e30, but it is {temperature}"
        );
        Ok(())
    }
}
