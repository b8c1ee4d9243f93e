//! Some tokens that go through the products together, and the kernels that know which they are.

use std::ops::Range;

use kernel_days::{
    DType::{self, F16, F32, I32},
    Matrix, Result, Tensor, args,
    device::{Arg, Kernel},
};

use crate::{
    job::{BLOCK, Job},
    kernels::{CHUNKS, LIBRARY, LIVE_TOKENS, MASKED},
};

/// The tokens of steps 2, 3 and 4, and a run in which those that do not count are masked.
pub(crate) enum Tokens<'a> {
    Every,
    Run,
    Listed(Tensor<'a>),
    Masked,
}

impl Tokens<'_> {
    pub(crate) fn count(&self, job: &Job) -> usize {
        if let Self::Listed(list) = self { list.elements() } else { job.tokens() }
    }

    pub(crate) fn only(&self, places: Range<usize>) -> Result<Tokens<'_>> {
        Ok(match self {
            Self::Every | Self::Run => Tokens::Run,
            Self::Listed(list) => Tokens::Listed(list.slice(places)?),
            Self::Masked => Tokens::Masked,
        })
    }

    /// Whether their rows of x are copied before the products.
    pub(crate) fn are_gathered(&self) -> bool {
        matches!(self, Self::Listed(_) | Self::Masked)
    }
}

pub(crate) struct Chunk<'a> {
    pub(crate) job: &'a Job<'a>,
    pub(crate) tokens: Tokens<'a>,
    /// Among all the tokens, or in the list of the live ones.
    pub(crate) places: Range<usize>,
    /// The most rows in any chunk, so that every chunk and call asks for the same memory.
    pub(crate) capacity: usize,
    /// The most of those whose logits are in memory at once.
    pub(crate) subchunk: usize,
}

/// What each of a chunk's rows has.
pub(crate) struct PerRow<'a> {
    pub(crate) labels: Tensor<'a>,
    /// What its gradient is still to be multiplied by.
    pub(crate) factors: Tensor<'a>,
    /// The same once its gradient is stored in f16.
    pub(crate) owed: Option<Tensor<'a>>,
    pub(crate) losses: Tensor<'a>,
}

impl<'a> Chunk<'a> {
    pub(crate) fn rows(&self) -> usize {
        self.places.len()
    }

    /// A tensor with an entry of this shape for each row.
    pub(crate) fn scratch(&self, dtype: DType, entry: &[usize]) -> Result<Tensor<'a>> {
        let shape = [&[self.capacity], entry].concat();
        self.job.device.scratch(dtype, &shape)?.truncated(self.rows())
    }

    pub(crate) fn label_rows(&self, has_gradients: bool) -> Result<PerRow<'a>> {
        let (mut labels, mut factors) = (self.scratch(I32, &[])?, self.scratch(F32, &[])?);
        let kernel = match self.tokens {
            Tokens::Masked => MASKED.kernel("label_masked"),
            _ => self.kernel("label_rows"),
        };
        self.for_each_row(kernel, args![&mut labels, &mut factors])?;
        let owed = (has_gradients && self.job.dtype() == F16).then(|| self.scratch(F32, &[]));
        Ok(PerRow { labels, factors, owed: owed.transpose()?, losses: self.scratch(F32, &[])? })
    }

    pub(crate) fn report(&self, losses: &Tensor) -> Result<()> {
        self.for_each_row(self.kernel("report_losses"), args![losses])
    }

    /// Runs the kernel `gather` or `scatter`.
    pub(crate) fn move_rows(&self, name: &str, from: Matrix, mut to: Matrix) -> Result<()> {
        let Self { job, .. } = self;
        let types = format!("<{}, {}>", job.dtype(), job.width_for([&from, &to]));
        let (kernel, batch) = match self.tokens {
            Tokens::Masked => (MASKED.kernel(format!("{name}_masked{types}")), job.batch),
            _ => (LIVE_TOKENS.kernel(format!("{name}{types}")), &[][..]),
        };
        let (launch, hidden) = (kernel.on(self.rows(), BLOCK), args![job.hidden() as i64]);
        job.launch(&launch, &[&from.input(), &to.output(), hidden, &self.fields(), batch])
    }

    fn for_each_row(&self, kernel: Kernel, rest: &[Arg]) -> Result<()> {
        let launch = kernel.on(self.rows().div_ceil(BLOCK), BLOCK);
        self.job.launch(&launch, &[self.job.batch, &self.fields(), rest])
    }

    fn kernel(&self, name: &str) -> Kernel {
        match self.tokens {
            Tokens::Every => LIBRARY.kernel(format!("{name}<EveryToken>")),
            Tokens::Run | Tokens::Masked => CHUNKS.kernel(name),
            Tokens::Listed(_) => LIVE_TOKENS.kernel(format!("{name}<Listed>")),
        }
    }

    fn fields(&self) -> Vec<Arg<'_>> {
        let rows = self.rows() as i64;
        match &self.tokens {
            Tokens::Every => args![rows].into(),
            Tokens::Run | Tokens::Masked => args![rows, self.places.start as i64].into(),
            Tokens::Listed(list) => args![rows, list].into(),
        }
    }
}
