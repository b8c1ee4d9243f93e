//! A kernel, the shape to launch it in, and its arguments.

use std::ops::Range;

use super::{Card, Fault, FaultKind};
use crate::{Error, Matrix, Result, Rows, Tensor, require};

/// One instantiation of a `__global__` function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kernel {
    pub(crate) file: String,
    pub(crate) name: String,
}

impl Kernel {
    /// `file` is a path below `kernels/`, and `name` is C++, such as `group_norm<bf16, 8>`.
    pub fn new(file: impl Into<String>, name: impl Into<String>) -> Self {
        Self { file: file.into(), name: name.into() }
    }

    /// What `<<<blocks, threads>>>` says in CUDA C++.
    pub fn on(self, blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Launch {
        Launch {
            kernel: self,
            grid: blocks.into(),
            block: threads.into(),
            cluster: 1,
            shared_bytes: 0,
            cooperative: false,
        }
    }
}

/// The extent of a grid or a block: a number, or an array of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3(pub(crate) [usize; 3]);

impl Dim3 {
    pub(crate) fn volume(self) -> usize {
        self.0.into_iter().fold(1, usize::saturating_mul)
    }

    /// The coordinates of the `index`-th item, with x varying fastest.
    pub(crate) fn coordinates(self, index: usize) -> [u32; 3] {
        match self.0 {
            [_, 1, 1] => [index as u32, 0, 0],
            [x, y, _] => [index % x, index / x % y, index / (x * y)].map(|part| part as u32),
        }
    }

    fn within(self, most: [usize; 3]) -> bool {
        self.0.into_iter().zip(most).all(|(size, most)| (1..=most).contains(&size))
    }
}

impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[usize; 2]> for Dim3 {
    fn from([x, y]: [usize; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[usize; 3]> for Dim3 {
    fn from(sizes: [usize; 3]) -> Self {
        Self(sizes)
    }
}

/// Everything about a launch except its arguments.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) kernel: Kernel,
    pub(crate) grid: Dim3,
    pub(crate) block: Dim3,
    pub(crate) cluster: usize,
    pub(crate) shared_bytes: usize,
    pub(crate) cooperative: bool,
}

impl Launch {
    /// Joins each run of `blocks` blocks along x into a cluster.
    pub fn cluster(self, blocks: usize) -> Self {
        Self { cluster: blocks, ..self }
    }

    /// Gives each block's `extern __shared__` array this many bytes.
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// Makes all the blocks run at once, so that any may wait for any other. If the device cannot
    /// hold them all, the launch fails with [`Error::Unsupported`] and nothing has run.
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// Whether a block of `card` has room for its dynamic shared memory, with 1 KiB set aside for
    /// the kernel's own small arrays.
    pub fn fits(&self, card: &Card) -> bool {
        self.shared_bytes + (1 << 10) <= card.shared_bytes
    }

    pub(crate) fn too_large_to_cooperate(&self) -> Error {
        Error::Unsupported(format!(
            "the device cannot run {} such blocks at once",
            self.grid.volume()
        ))
    }

    /// Says why `card` would refuse this launch of a kernel that declares `static_bytes` of shared
    /// memory and takes blocks of up to `most_threads`. A driver only says "invalid argument".
    pub(crate) fn validate(
        &self,
        card: &Card,
        static_bytes: usize,
        most_threads: usize,
    ) -> Result<(), Fault> {
        const STATIC_BYTES: usize = 48 << 10;
        let (threads, cluster) = (self.block.volume(), self.cluster);
        let shared = self.shared_bytes.saturating_add(static_bytes);
        let reason = if !(1..=most_threads).contains(&threads) {
            format!("a block has {threads} threads, and this kernel takes 1 to {most_threads}")
        } else if !self.block.within([1024, 1024, 64]) {
            format!("a block is {:?} threads, and its z may be at most 64", self.block.0)
        } else if !self.grid.within([Card::GRID_BLOCKS, 65535, 65535]) {
            format!(
                "the grid is {:?} blocks; x takes 1 to 2^31 - 1, y and z 1 to 65535",
                self.grid.0
            )
        } else if static_bytes > STATIC_BYTES {
            format!(
                "its __shared__ arrays take {static_bytes} bytes; past {STATIC_BYTES}, use \
                 extern __shared__"
            )
        } else if shared > card.shared_bytes {
            format!(
                "a block needs {shared} bytes of shared memory, and the {} has {}",
                card.name, card.shared_bytes
            )
        } else if !(1..=card.cluster_blocks).contains(&cluster) {
            format!(
                "a cluster has {cluster} blocks, and the {} takes 1 to {}",
                card.name, card.cluster_blocks
            )
        } else if !self.grid.0[0].is_multiple_of(cluster) {
            format!("{} blocks do not divide into clusters of {cluster}", self.grid.0[0])
        } else {
            return Ok(());
        };
        Err(self.fault(FaultKind::Launch, reason + "."))
    }

    pub(crate) fn fault(&self, kind: FaultKind, story: impl Into<String>) -> Fault {
        Fault::new(kind, &self.kernel.name, story)
    }
}

/// One argument of a launch. [`args!`](crate::args) makes a list of them.
#[derive(Clone, Copy)]
pub struct Arg<'a>(pub(crate) Value<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Input(&'a Tensor<'a>),
    Output(&'a Tensor<'a>),
    Null,
    I32(i32),
    I64(i64),
    F32(f32),
}

impl Arg<'_> {
    pub(crate) fn tensor(&self) -> Option<&Tensor<'_>> {
        match self.0 {
            Value::Input(tensor) | Value::Output(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// What the kernel receives, in the low bytes. Both devices are little-endian.
    pub(super) fn bits(&self) -> u64 {
        match self.0 {
            Value::Input(tensor) | Value::Output(tensor) => tensor.address(),
            Value::Null => 0,
            Value::I32(value) => u64::from(value as u32),
            Value::I64(value) => value as u64,
            Value::F32(value) => u64::from(value.to_bits()),
        }
    }

    pub(crate) fn size(&self) -> usize {
        if matches!(self.0, Value::I32(_) | Value::F32(_)) { 4 } else { 8 }
    }
}

/// Arguments laid out as C lays out a struct's fields, which is how a kernel receives them.
pub(crate) struct Packed {
    pub(crate) words: Vec<u64>,
    /// The bytes that each argument takes.
    pub(crate) places: Vec<Range<usize>>,
}

impl Packed {
    pub(crate) fn new(args: &[Arg]) -> Self {
        let mut packed = Self { words: vec![0; args.len()], places: Vec::new() };
        for arg in args {
            let start = packed.bytes().next_multiple_of(arg.size());
            packed.words[start / 8] |= arg.bits() << (start % 8 * 8);
            packed.places.push(start..start + arg.size());
        }
        packed
    }

    pub(crate) fn bytes(&self) -> usize {
        self.places.last().map_or(0, |last| last.end)
    }
}

impl<'a, 'b: 'a> From<&'a Tensor<'b>> for Arg<'a> {
    fn from(tensor: &'a Tensor<'b>) -> Self {
        Self(Value::Input(tensor))
    }
}

impl<'a, 'b: 'a> From<&'a mut Tensor<'b>> for Arg<'a> {
    fn from(tensor: &'a mut Tensor<'b>) -> Self {
        Self(Value::Output(tensor))
    }
}

#[doc(hidden)]
impl Rows<'_> {
    /// The two fields of the kernels' `Rows<const T>`.
    pub fn input(&self) -> [Arg<'_>; 2] {
        [(&self.span).into(), (self.stride() as i64).into()]
    }

    /// The two fields of the kernels' `Rows<T>`. A kernel that works in place gets them twice.
    pub fn output(&mut self) -> Result<[Arg<'_>; 2]> {
        require!(self.span.writable, "an output is read-only: pass it as &mut, or use columns_mut");
        let stride = self.stride() as i64;
        Ok([(&mut self.span).into(), stride.into()])
    }

    /// The same for an output that is not wanted.
    pub fn absent() -> [Arg<'static>; 2] {
        [Arg(Value::Null), 0i64.into()]
    }
}

#[doc(hidden)]
impl Matrix<'_> {
    /// Its address and its stride, for a kernel that reads it.
    pub fn input(&self) -> [Arg<'_>; 2] {
        [(&self.span).into(), (self.stride as i64).into()]
    }

    /// The same for a kernel that writes it.
    pub fn output(&mut self) -> [Arg<'_>; 2] {
        [(&mut self.span).into(), (self.stride as i64).into()]
    }
}

impl<'a, T: Into<Arg<'a>>> From<Option<T>> for Arg<'a> {
    fn from(optional: Option<T>) -> Self {
        optional.map_or(Self(Value::Null), Into::into)
    }
}

impl From<i32> for Arg<'_> {
    fn from(value: i32) -> Self {
        Self(Value::I32(value))
    }
}

impl From<i64> for Arg<'_> {
    fn from(value: i64) -> Self {
        Self(Value::I64(value))
    }
}

impl From<f32> for Arg<'_> {
    fn from(value: f32) -> Self {
        Self(Value::F32(value))
    }
}

/// A launch's arguments: `&tensor` for what the kernel reads, `&mut tensor` for what it writes,
/// `None` for a null pointer, and `i32`, `i64` or `f32` numbers. A parameter that is a struct takes
/// one argument for each of its fields.
#[doc(hidden)]
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => {
        &[$($crate::device::Arg::from($argument)),*]
    };
}
