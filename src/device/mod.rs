//! The two devices, a CUDA card and the simulator, behind one interface.
//!
//! Both compile a `.cu` file for one instantiation on first use, keep the result on disk, and
//! launch it. This is the only part of the project that may use `unsafe`.
#![allow(unsafe_code)]

mod alignment;
pub(crate) mod cache;
mod card;
mod choice;
pub(crate) mod cuda;
mod fault;
mod includes;
mod launch;
mod memory;
mod product;
mod rehearsal;
pub mod sim;
mod source;
mod status;
mod streams;
mod team;
mod tensor_map;

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex},
};

use itertools::Itertools;

pub use alignment::Alignment;
pub use card::{Card, Feature, WARP};
pub(crate) use choice::DeviceChoice;
pub use cuda::Allocator;
pub use fault::{Fault, FaultKind};
pub use launch::{Arg, Dim3, Kernel, Launch};
pub(crate) use memory::{Memory, POISON};
pub use product::Product;
pub(crate) use rehearsal::Request;
pub(crate) use source::Source;
pub use team::{Holding, Load, Team};

use crate::{DType, Error, HostTensor, Result, Shape, Tensor, require};
use cuda::Gpu;
use launch::Value;
use rehearsal::Rehearsal;
use sim::Simulator;

/// Where tensors live and kernels run: a stream of a GPU, or the simulator.
///
/// A tensor may be used with any device of its GPU, from any thread. Another stream first waits for
/// the work that it must follow, and the memory is freed only after all of them, and after any CUDA
/// graph that has captured it.
pub struct Device {
    backend: Backend,
    card: Card,
    /// Readers' files, by the name of the course's file that each stands in for.
    substitutes: HashMap<String, Source>,
    /// Made when a kernel first needs it.
    status: Arc<Mutex<Option<Tensor<'static>>>>,
}

enum Backend {
    Cuda(Box<Gpu>),
    Sim(Box<Simulator>),
    Rehearsal(Rehearsal),
}

impl Device {
    /// The device that `KERNEL_DAYS_DEVICE` names; by default a GPU if there is one, or else the
    /// simulator. A GPU that cannot be used, as for want of NVRTC, is an error.
    pub fn from_env() -> Result<Self> {
        DeviceChoice::from_env()?.open()
    }

    /// The CUDA card with this number, counting from 0.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Self::from_stream(cuda::open_stream(ordinal)?)
    }

    /// The simulator, with an H100's limits unless `KERNEL_DAYS_CARD` names another card.
    pub fn simulator() -> Result<Self> {
        Self::simulator_with(sim::Settings::from_env()?)
    }

    /// The simulator, set up as you like.
    #[doc(hidden)]
    pub fn simulator_with(settings: sim::Settings) -> Result<Self> {
        let card = settings.card.clone();
        Ok(Self::new(Backend::Sim(Box::new(Simulator::new(settings)?)), card))
    }

    /// A device that only lists what `card` would be asked to do. Whatever a kernel counts comes
    /// to the most that it could, over `divisor`.
    pub(crate) fn rehearsal(card: Card, divisor: usize) -> Self {
        Self::new(Backend::Rehearsal(Rehearsal::new(divisor)), card)
    }

    /// What a rehearsal has been asked since the last call.
    pub(crate) fn take_requests(&self) -> Vec<Request> {
        match &self.backend {
            Backend::Rehearsal(rehearsal) => rehearsal.take_requests(),
            _ => Vec::new(),
        }
    }

    fn new(backend: Backend, card: Card) -> Self {
        Self { backend, card, substitutes: HashMap::new(), status: Arc::default() }
    }

    /// The card, or the one that the simulator stands in for.
    #[doc(hidden)]
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// The simulator's own side, with its counts and traces. `None` on a GPU.
    #[doc(hidden)]
    pub fn as_simulator(&self) -> Option<&Simulator> {
        match &self.backend {
            Backend::Sim(simulator) => Some(simulator),
            _ => None,
        }
    }

    pub(crate) fn as_gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Cuda(gpu) => Some(gpu),
            _ => None,
        }
    }

    /// A new tensor for a kernel to fill. Until then every float in it is NaN.
    pub fn empty(&self, dtype: DType, shape: &[usize]) -> Result<Tensor<'static>> {
        self.allocate(dtype, shape, None)
    }

    /// A tensor for passing values from one launch to the next. It holds anything to begin with.
    /// A GPU keeps its memory for the next call.
    #[doc(hidden)]
    pub fn scratch(&self, dtype: DType, shape: &[usize]) -> Result<Tensor<'_>> {
        let shape = Shape::new(shape)?;
        let memory = match &self.backend {
            Backend::Cuda(gpu) => gpu.scratch(shape.elements() * dtype.size())?,
            Backend::Sim(simulator) => simulator.scratch(dtype, shape.elements())?,
            Backend::Rehearsal(rehearsal) => {
                rehearsal.note(format!("scratch {}", shape.elements() * dtype.size()), None);
                Memory::Rehearsed { offset: 0 }
            }
        };
        Ok(Tensor { memory, writable: true, dtype, shape })
    }

    /// The most bytes of scratch that were in use at once since the last call.
    #[doc(hidden)]
    pub fn take_scratch_peak(&self) -> usize {
        match &self.backend {
            Backend::Cuda(gpu) => gpu.take_scratch_peak(),
            Backend::Sim(simulator) => simulator.take_scratch_peak(),
            Backend::Rehearsal(_) => 0,
        }
    }

    /// Sets every element of an f32 or i32 tensor, in turn with the launches.
    #[doc(hidden)]
    pub fn fill(&self, tensor: &mut Tensor, value: f32) -> Result<()> {
        self.require_own(tensor)?;
        require!(tensor.writable, "{tensor:?} is read-only: use borrow_mut or slice_mut");
        let word = match tensor.dtype {
            DType::F32 => value.to_bits(),
            DType::I32 => value as i32 as u32,
            other => return Err(Error::Input(format!("fill takes f32 or i32, not {other}"))),
        };
        self.fill_words(tensor, word)
    }

    fn fill_words(&self, tensor: &mut Tensor, word: u32) -> Result<()> {
        let words = tensor.bytes() / size_of::<u32>();
        match &tensor.memory {
            Memory::Sim { buffer, offset } => {
                buffer.write(*offset, &word.to_ne_bytes().repeat(words));
            }
            memory @ Memory::Cuda { .. } => self.gpu()?.fill(memory, words, word)?,
            Memory::Rehearsed { .. } => self.rehearse(format!("fill {words}")),
        }
        Ok(())
    }

    /// Copies one of this device's tensors over another of the same size.
    pub(crate) fn copy(&self, from: &Tensor, to: &mut Tensor) -> Result<()> {
        to.require("a copy", from.dtype, &from.shape)?;
        match &to.memory {
            Memory::Sim { buffer, offset } => buffer.write(*offset, self.download(from)?.bytes()),
            Memory::Cuda { .. } => self.gpu()?.copy(&from.memory, &to.memory, to.bytes())?,
            Memory::Rehearsed { .. } => self.rehearse(format!("copy {}", to.bytes())),
        }
        Ok(())
    }

    /// Copies a tensor to the device.
    pub fn upload(&self, tensor: &HostTensor) -> Result<Tensor<'static>> {
        self.allocate(tensor.dtype(), tensor.shape(), Some(tensor.bytes()))
    }

    /// A new tensor that holds `pattern` over and over, or poison.
    pub(crate) fn allocate(
        &self,
        dtype: DType,
        shape: &[usize],
        pattern: Option<&[u8]>,
    ) -> Result<Tensor<'static>> {
        let shape = Shape::new(shape)?;
        let memory = match &self.backend {
            Backend::Cuda(gpu) => gpu.allocate(shape.elements() * dtype.size(), pattern)?,
            Backend::Sim(simulator) => simulator.allocate(dtype, shape.elements(), pattern)?,
            Backend::Rehearsal(_) => Memory::Rehearsed { offset: 0 },
        };
        Ok(Tensor { memory, writable: true, dtype, shape })
    }

    /// Waits for the work launched so far, and copies a tensor to the host.
    pub fn download(&self, tensor: &Tensor) -> Result<HostTensor> {
        let bytes = self.download_runs(tensor, tensor.elements(), 1, 0)?;
        HostTensor::from_bytes(tensor.dtype, &tensor.shape, bytes)
    }

    /// Waits for a kernel's `count`, which is one i32 from 0 to `most`.
    #[doc(hidden)]
    pub fn download_count(&self, count: &Tensor, most: usize) -> Result<usize> {
        let counted = self.download(count)?.values().sum::<f64>() as usize;
        match &self.backend {
            Backend::Rehearsal(rehearsal) => Ok(most / rehearsal.divisor),
            _ => Ok(counted),
        }
    }

    /// The bytes of `runs` runs of `width` elements, `stride` apart, from the tensor's start on.
    pub(crate) fn download_runs(
        &self,
        tensor: &Tensor,
        width: usize,
        runs: usize,
        stride: usize,
    ) -> Result<Vec<u8>> {
        self.require_own(tensor)?;
        let reach = runs.checked_sub(1).map_or(0, |last| last * stride + width);
        require!(reach <= tensor.elements(), "{tensor:?} does not have {reach} elements");
        let [width, stride] = [width, stride].map(|elements| elements * tensor.dtype.size());
        match &tensor.memory {
            Memory::Sim { buffer, offset } => {
                let starts = (0..runs).map(|run| offset + run * stride);
                Ok(starts.map(|start| buffer.read(start..start + width)).concat())
            }
            memory @ Memory::Cuda { .. } => self.gpu()?.download(memory, width, runs, stride),
            Memory::Rehearsed { .. } => {
                self.rehearse(format!("download {}", width * runs));
                Ok(vec![0; width * runs])
            }
        }
    }

    /// From now on, compiles the file at `path` whenever a launch names `file`.
    #[doc(hidden)]
    pub fn substitute(&mut self, file: &str, path: &Path) -> Result<()> {
        self.substitutes.insert(file.to_owned(), Source::read(path)?);
        match &mut self.backend {
            Backend::Cuda(gpu) => gpu.forget(file),
            Backend::Sim(simulator) => simulator.forget(file),
            Backend::Rehearsal(_) => {}
        }
        Ok(())
    }

    /// Starts a kernel, compiling it first if need be. A GPU does not wait for it to finish.
    #[doc(hidden)]
    pub fn launch(&self, launch: &Launch, args: &[Arg]) -> Result<()> {
        for arg in args {
            arg.tensor().map_or(Ok(()), |tensor| self.require_own(tensor))?;
            let read_only_output = matches!(arg.0, Value::Output(tensor) if !tensor.writable);
            require!(!read_only_output, "an output is read-only: use borrow_mut or slice_mut");
        }
        let file = &launch.kernel.file;
        let source =
            || self.substitutes.get(file).cloned().map_or_else(|| Source::embedded(file), Ok);
        match &self.backend {
            Backend::Cuda(gpu) => gpu.launch(&self.card, launch, args, source),
            Backend::Sim(simulator) => simulator.launch(launch, args, source),
            Backend::Rehearsal(rehearsal) => {
                rehearsal.launch(launch, args);
                Ok(())
            }
        }
    }

    fn rehearse(&self, words: String) {
        if let Backend::Rehearsal(rehearsal) = &self.backend {
            rehearsal.note(words, None);
        }
    }

    fn gpu(&self) -> Result<&Gpu> {
        self.as_gpu().ok_or_else(|| Error::Input("the simulator cannot use a GPU's memory".into()))
    }

    fn require_own(&self, tensor: &Tensor) -> Result<()> {
        let own = match (&self.backend, &tensor.memory) {
            (Backend::Cuda(gpu), Memory::Cuda { ordinal, .. }) => gpu.ordinal() == *ordinal,
            (Backend::Sim(_), Memory::Sim { .. }) => true,
            (Backend::Rehearsal(_), Memory::Rehearsed { .. }) => true,
            _ => false,
        };
        require!(own, "{tensor:?} is on another device");
        Ok(())
    }
}

impl Kernel {
    /// Compiles this kernel for `card` with NVRTC, which needs no GPU, and gives the cubin.
    pub fn compile_for(&self, card: &Card) -> Result<Vec<u8>> {
        Ok(cuda::Nvrtc::get()?.compile(&Source::embedded(&self.file)?, &self.name, card)?.code)
    }
}
