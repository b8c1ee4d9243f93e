//! One pass over some rows, as far as choosing a launch depends on it.

use kernel_days::{
    DType, Device, Result, Tensor,
    device::{Arg, Kernel, KernelFile, Launch},
};
use ops::{Alignment, rows::RowPlanner};

pub(crate) struct Job<'a> {
    pub(crate) device: &'a Device,
    pub(crate) dtype: DType,
    pub(crate) log: bool,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// 1 forward and 2 backward.
    pub(crate) inputs: usize,
    pub(crate) alignment: Alignment,
    /// The inputs and then the output, which is how every kernel's arguments begin.
    tensors: Vec<Arg<'a>>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        device: &'a Device,
        log: bool,
        inputs: &[&'a Tensor],
        output: &'a mut Tensor,
        rows: usize,
        columns: usize,
    ) -> Self {
        let (dtype, alignment) = (output.dtype(), Alignment::new(inputs, output));
        let tensors = inputs.iter().map(|&input| input.into()).chain([output.into()]).collect();
        Self { device, dtype, log, rows, columns, inputs: inputs.len(), alignment, tensors }
    }

    pub(crate) fn is_backward(&self) -> bool {
        self.inputs == 2
    }

    /// Of one row of all the inputs together.
    pub(crate) fn row_bytes(&self) -> usize {
        self.columns * self.inputs * self.dtype.size()
    }

    /// The most elements in a vector if every row is to be whole vectors.
    pub(crate) fn even_width(&self) -> usize {
        self.alignment.even_width(self.columns)
    }

    /// For vectors of `n` elements.
    pub(crate) fn planner(&self, n: usize) -> RowPlanner<'a> {
        RowPlanner::new(self.device.gpu(), [self.rows, self.columns], self.dtype, self.inputs, n)
    }

    /// `name<Pass, constants>` from a step's file.
    pub(crate) fn kernel(&self, file: KernelFile, name: &str, constants: &str) -> Kernel {
        let pass = if self.is_backward() { "Backward" } else { "Forward" };
        let name = format!("{name}<{pass}<{}, {}>, {constants}>", self.dtype, self.log);
        file.kernel(name)
    }

    pub(crate) fn launch(&self, launch: &Launch, more: &[Arg]) -> Result<()> {
        self.device.launch(launch, &[&self.tensors, more].concat())
    }
}
