//! The operator's API.

use day72::CrossEntropy;
use kernel_days::{
    DType::{self, F32},
    Device, Matrix, Result, Tensor, require,
};
use ops::{Batch, Weights, padded::copy};

use crate::{
    best::{self, Launcher},
    job::{Job, Outputs},
};

pub(crate) const DEFAULT_WORKSPACE_MIB: usize = 1024;

/// The order of the weight's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "course", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum WeightLayout {
    /// Classes by hidden, as PyTorch's Linear has it
    #[default]
    OutIn,
    /// Hidden by classes
    InOut,
}

/// The [`CrossEntropy`] of x·weightᵀ + bias, where the last axis of x is the hidden one.
///
/// x and the weight are both f32, f16 or bf16. Labels and the loss are as on day 72. An ignored
/// token's x is not read, and its loss and dx are 0. A label out of range makes both NaN, adds
/// nothing to the other gradients, and is named by [`Device::check_labels`].
///
/// On a GPU a call waits once, for the number of tokens that count. Once warm it does not allocate
/// device memory.
#[derive(Clone, Copy, Debug)]
pub struct LinearCrossEntropy<'a> {
    pub(crate) weight: &'a Tensor<'a>,
    pub(crate) bias: Option<&'a Tensor<'a>>,
    pub(crate) layout: WeightLayout,
    pub(crate) cross_entropy: CrossEntropy<'a>,
    pub(crate) workspace: usize,
}

/// Where the gradients go. They replace what is there.
#[derive(Debug)]
pub struct Gradients<'a> {
    dx: Tensor<'a>,
    dweight: Tensor<'a>,
    dbias: Option<Tensor<'a>>,
}

impl<'a> Gradients<'a> {
    /// `dx` is like x. `dweight` has the weight's shape, and is f32 or of the weight's type. In 16
    /// bits it is rounded again for each chunk of tokens.
    pub fn new(dx: &'a mut Tensor, dweight: &'a mut Tensor) -> Self {
        Self { dx: dx.view_mut(), dweight: dweight.view_mut(), dbias: None }
    }

    /// Asks for the bias's gradient too, which is f32.
    pub fn bias(self, dbias: &'a mut Tensor) -> Self {
        Self { dbias: Some(dbias.view_mut()), ..self }
    }
}

impl<'a> LinearCrossEntropy<'a> {
    /// With a weight of [classes, hidden], no bias, day 72's defaults and 1 GiB of workspace.
    pub fn new(weight: &'a Tensor<'a>) -> Self {
        let (bias, layout, cross_entropy) = Default::default();
        Self { weight, bias, layout, cross_entropy, workspace: DEFAULT_WORKSPACE_MIB << 20 }
    }

    /// One number a class, in f32 or the weight's type.
    pub fn bias(self, bias: &'a Tensor<'a>) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// The order of the axes of the weight and of its gradient.
    pub fn layout(self, layout: WeightLayout) -> Self {
        Self { layout, ..self }
    }

    /// The loss, with its options and its upstream gradient.
    pub fn cross_entropy(self, cross_entropy: CrossEntropy<'a>) -> Self {
        Self { cross_entropy, ..self }
    }

    /// The most memory to use beside the inputs, the outputs and cuBLAS's own. It must hold one
    /// token's logits in f32 and their gradient, eight bytes for every token and four for every
    /// class.
    pub fn workspace_bytes(self, workspace: usize) -> Self {
        Self { workspace, ..self }
    }

    /// Writes `loss`.
    pub fn loss(
        &self,
        device: &Device,
        x: &Tensor,
        labels: &Tensor,
        loss: &mut Tensor,
    ) -> Result<()> {
        self.run(best::best, device, [x, labels], loss, None)
    }

    /// Writes `loss` and its gradients.
    pub fn loss_and_gradients(
        &self,
        device: &Device,
        x: &Tensor,
        labels: &Tensor,
        loss: &mut Tensor,
        gradients: Gradients,
    ) -> Result<()> {
        self.run(best::best, device, [x, labels], loss, Some(gradients))
    }

    pub(crate) fn run(
        &self,
        launch: Launcher,
        device: &Device,
        [x, labels]: [&Tensor; 2],
        loss: &mut Tensor,
        mut gradients: Option<Gradients>,
    ) -> Result<()> {
        let CrossEntropy { weights, formula } = self.cross_entropy;
        let classes = self.classes_for(x)?;
        let weights = Weights { labels: Some(labels), ..weights };
        let mut batch = Batch::new(device, "x", &x.into(), weights, loss)?;
        batch.columns = classes;
        let mut outputs = gradients.as_mut().map(|it| self.outputs(x, it)).transpose()?;
        if let (0, Some(outputs)) = (batch.rows, &mut outputs) {
            outputs.clear_sums(device)?;
        }

        let widened = self.bias.filter(|bias| bias.dtype() != F32).map(|bias| widen(device, bias));
        let widened = widened.transpose()?;
        batch.total(1, loss, |batch| {
            let job = Job {
                device,
                formula,
                batch,
                x: x.into(),
                weight: self.by_class(self.weight),
                bias: widened.as_ref().or(self.bias),
                classes,
                workspace: self.workspace,
                padding: 0,
            };
            launch(&job, outputs.as_mut())
        })
    }

    /// The number of classes. Fails unless x, the parameters and the options go together.
    pub(crate) fn classes_for(&self, x: &Tensor) -> Result<usize> {
        self.cross_entropy.formula.require_valid()?;
        let ((tokens, hidden), dtype) = (x.rows_and_columns("x")?, x.dtype());
        let (given, shape) = (self.weight.dtype(), self.weight.shape());
        require!(!x.shape().is_empty(), "x must have a hidden axis, but it is a scalar");
        require!(given == dtype, "weight must be {dtype}, as x is, but it is {given}");
        let [classes, its_hidden] = self.by_class(self.weight).shape();
        let wanted = match self.layout {
            WeightLayout::OutIn => format!("[classes, {hidden}] in the layout out-in"),
            WeightLayout::InOut => format!("[{hidden}, classes] in the layout in-out"),
        };
        require!(
            shape.len() == 2 && its_hidden == hidden,
            "for an x of {}, weight must be {wanted}, but it has the shape {shape}",
            x.shape()
        );
        require!(tokens.max(classes) < 1 << 31, "tokens and classes must each be fewer than 2^31");
        let Some(bias) = self.bias else { return Ok(classes) };
        require_f32_or(dtype, "bias", bias, &[classes])?;
        Ok(classes)
    }

    /// The weight or its gradient as [classes, hidden].
    pub(crate) fn by_class<'t>(&self, tensor: impl Into<Matrix<'t>>) -> Matrix<'t> {
        match self.layout {
            WeightLayout::OutIn => tensor.into(),
            WeightLayout::InOut => tensor.into().transposed(),
        }
    }

    fn outputs<'t>(&self, x: &Tensor, gradients: &'t mut Gradients) -> Result<Outputs<'t>> {
        let Gradients { dx, dweight, dbias } = gradients;
        dx.require("dx", x.dtype(), x.shape())?;
        require_f32_or(x.dtype(), "dweight", dweight, self.weight.shape())?;
        let dweight = self.by_class(dweight);
        dbias.as_ref().map_or(Ok(()), |dbias| dbias.require("dbias", F32, &[dweight.rows()]))?;
        Ok(Outputs { dx: dx.into(), dweight, dbias: dbias.as_mut().map(Into::into) })
    }
}

fn require_f32_or(of_x: DType, name: &str, tensor: &Tensor, shape: &[usize]) -> Result<()> {
    let given = tensor.dtype();
    let is_allowed = [F32, of_x].contains(&given);
    require!(is_allowed, "{name} must be f32 or of x's type, which is {of_x}, but it is {given}");
    tensor.require(name, given, shape)
}

fn widen<'d>(device: &'d Device, bias: &Tensor) -> Result<Tensor<'d>> {
    let mut wide = device.scratch(F32, bias.shape())?;
    copy(device, bias.into(), (&mut wide).into()).map(|()| wide)
}
