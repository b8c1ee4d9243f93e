//! How steps 5 and 6 are launched: day 73's kernels, with this day's epilogues.

use day73::tiled::{Epilogue, PING_PONG_WIDTH, Tiled};
use kernel_days::{
    DType::{F16, F32},
    Matrix, Result, Tensor, args,
    device::{Arg, Feature, KernelFile},
};

use crate::{
    chunk::{Chunk, PerRow},
    job::{BLOCK, Job},
    kernels::{EXPONENTIALS, FUSED_LOSS, FUSED_OPTIONS, RESCALED},
};

/// The floats in step 6's note of a strip, which is the kernels' `Online`.
const ONLINE_FLOATS: usize = 2;

/// The classes that a block of `rescaled.cu` takes.
const CHUNK_CLASSES: usize = 16_384;

/// Whether a row of dlogits can be stored as its exponentials, with a factor that is still owed.
pub(crate) fn is_a_multiple(job: &Job) -> bool {
    job.dtype() != F16 && job.formula.smoothing == 0.0
}

/// A product, and what follows it in the same kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fusion {
    pub(crate) engine: Engine,
    pub(crate) epilogues: Epilogues,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Epilogues {
    /// Those of steps 5 and 6.
    Plain,
    /// Their twins, whose types and parameters include a `Formula`.
    WithOptions,
}

impl Epilogues {
    fn file(self, step: KernelFile) -> KernelFile {
        if self == Self::Plain { step } else { FUSED_OPTIONS }
    }

    /// `name` with its template arguments, of which the formula is the last.
    fn name(self, name: &str, job: &Job, others: &[String]) -> String {
        let formula = (self == Self::WithOptions).then(|| job.formula.name());
        let all = [others, formula.as_slice()].concat();
        if all.is_empty() { name.into() } else { format!("{name}<{}>", all.join(", ")) }
    }

    fn formula<'a>(self, job: &Job<'a>) -> Vec<Arg<'a>> {
        if self == Self::Plain { Vec::new() } else { job.formula.fields() }
    }

    /// Both begin with the formula and the bias.
    fn epilogue<'a>(self, name: &str, job: &Job<'a>, rest: &[Arg<'a>]) -> Epilogue<'a> {
        let fields = [&self.formula(job)[..], args![job.bias], rest].concat();
        Epilogue { name: self.name(name, job, &[]), fields }
    }
}

/// Which of day 73's kernels does the first product.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    /// Only the files of `best` have it.
    PingPong,
    WarpGroups,
    TensorCores,
    RegisterTiles,
}

impl Engine {
    /// The fastest first.
    pub(crate) const OF_STEPS: &[Self] =
        &[Self::WarpGroups, Self::TensorCores, Self::RegisterTiles];

    /// Whether the GPU has it for the job's type.
    pub(crate) fn exists_for(self, job: &Job) -> bool {
        let has = |feature| job.dtype() != F32 && job.device.gpu().has(feature);
        match self {
            Self::PingPong | Self::WarpGroups => has(Feature::WarpGroups),
            Self::TensorCores => has(Feature::TensorCores),
            Self::RegisterTiles => true,
        }
    }

    /// Whether it can also read the weight as it lies.
    pub(crate) fn takes(self, job: &Job) -> bool {
        let Job { weight, device, .. } = job;
        self.exists_for(job)
            && match self {
                Self::PingPong => Self::WarpGroups.takes(job) && !weight.is_transposed(),
                Self::WarpGroups => weight.input_map(device, 64).is_ok(),
                Self::TensorCores => weight.has_whole_vectors_of(8) && !weight.is_transposed(),
                Self::RegisterTiles => true,
            }
    }

    /// The shape of a row's notes, which are f32.
    pub(crate) fn notes(self, job: &Job, has_gradients: bool) -> [usize; 2] {
        let is_online = has_gradients && is_a_multiple(job);
        let floats = if is_online { ONLINE_FLOATS } else { job.formula.partial_floats() };
        [job.classes.div_ceil(self.strip()), floats]
    }

    fn strip(self) -> usize {
        match self {
            Self::PingPong => PING_PONG_WIDTH,
            Self::WarpGroups => 256,
            Self::TensorCores => 64,
            Self::RegisterTiles => 128,
        }
    }

    fn launch(self, mut product: Tiled) -> Result<()> {
        match self {
            Self::PingPong => product.ping_pong(),
            Self::WarpGroups => product.widest(),
            Self::TensorCores => product.tensor_cores(),
            Self::RegisterTiles => product.register_tiles(),
        }
    }
}

pub(crate) fn loss(chunk: &Chunk, fusion: Fusion, x: Matrix, rows: &mut PerRow) -> Result<()> {
    let (Fusion { engine, epilogues }, file) = (fusion, fusion.epilogues.file(FUSED_LOSS));
    let (job, shape) = (chunk.job, engine.notes(chunk.job, false));
    let (mut notes, strips) = (chunk.scratch(F32, &shape)?, shape[0] as i64);
    let epilogue = epilogues.epilogue("ReduceStrips", job, args![&rows.labels, &mut notes, strips]);
    let product = Tiled::with_epilogue(job.device, x, job.weight.view(), None, epilogue);
    engine.launch(product.in_file(file))?;

    let reduce = file.kernel(epilogues.name("merge_strips", job, &[]));
    let tensors = args![&notes, strips, &mut rows.losses];
    job.launch(&reduce.on(chunk.rows(), 32), &[tensors, &epilogues.formula(job)])
}

pub(crate) fn exponentials(
    chunk: &Chunk,
    Fusion { engine, epilogues }: Fusion,
    x: Matrix,
    PerRow { labels, factors, losses, .. }: &mut PerRow,
    powers: &mut Tensor,
) -> Result<()> {
    let (job, shape) = (chunk.job, engine.notes(chunk.job, true));
    let (mut notes, strips) = (chunk.scratch(F32, &shape)?, shape[0] as i64);
    let mut picked = chunk.scratch(F32, &[])?;
    let whole_vectors = job.classes.next_multiple_of(job.dtype().vector_width());
    let mut powers = Matrix::from(powers.columns_mut(0..whole_vectors)?);
    let fields = args![&*labels, &mut notes, strips, &mut picked];
    let epilogue = epilogues.epilogue("Exponentiate", job, fields);
    let (file, c) = (epilogues.file(EXPONENTIALS), Some(powers.view_mut()));
    let product = Tiled::with_epilogue(job.device, x, job.weight.view(), c, epilogue);
    engine.launch(product.in_file(file))?;

    let name =
        epilogues.name("finish_rows", job, &[job.dtype().to_string(), engine.strip().to_string()]);
    let rest = args![job.classes as i64, &notes, strips, &picked, &*labels, factors, losses];
    let finish = file.kernel(name).on(chunk.rows(), BLOCK);
    job.launch(&finish, &[&powers.output(), rest, &epilogues.formula(job)])
}

/// Where [`is_a_multiple`] does not hold. It leaves the gradient itself, as stored logits do.
pub(crate) fn rescaled(
    chunk: &Chunk,
    Fusion { engine, epilogues }: Fusion,
    x: Matrix,
    PerRow { labels, factors, losses, owed }: &mut PerRow,
    dlogits: &mut Tensor,
) -> Result<()> {
    let (job, shape) = (chunk.job, engine.notes(chunk.job, true));
    let (mut notes, strips) = (chunk.scratch(F32, &shape)?, shape[0] as i64);
    let mut picked = chunk.scratch(F32, &[])?;
    let mut powers = dlogits.view_mut().reinterpreted(F16)?;
    let c = powers.columns_mut(0..job.classes.next_multiple_of(F16.vector_width()))?.into();
    let fields = args![&*labels, &mut notes, strips, &mut picked];
    let epilogue = epilogues.epilogue("Exponentiate", job, fields);
    let product = Tiled::with_epilogue(job.device, x, job.weight.view(), Some(c), epilogue);
    engine.launch(product.in_file(RESCALED))?;
    drop(powers);

    let name =
        epilogues.name("finish_rows", job, &[job.dtype().to_string(), engine.strip().to_string()]);
    let chunks = job.classes.div_ceil(CHUNK_CLASSES);
    let finish = RESCALED.kernel(name).on(chunk.rows() * chunks, BLOCK);
    let given = args![job.classes as i64, &notes, strips, &picked, &*labels, &*factors];
    let rest = args![losses, owed.as_mut(), chunks as i32];
    job.launch(&finish, &[&Matrix::from(dlogits).output(), given, rest, &epilogues.formula(job)])
}

/// With no `from`, it works in place.
pub(crate) fn scale_rows(
    job: &Job,
    from: Option<Matrix>,
    to: &mut Matrix,
    factors: &Tensor,
) -> Result<()> {
    let width = job.width_for([from.as_ref().unwrap_or(to), to]);
    let name = format!("scale_rows<{}, {width}>", job.dtype());
    let (launch, to) = (EXPONENTIALS.kernel(name).on(to.rows(), BLOCK), to.output());
    let from = from.as_ref().map_or(to, Matrix::input);
    job.launch(&launch, &[&from, &to, args![job.hidden() as i64, factors]])
}
