//! A real card, through cudarc and NVRTC. Every library is loaded at run time.

mod cublas;
mod function;
pub(crate) mod libraries;
mod nvrtc;
mod scratch;
mod stopwatch;

use std::{
    collections::HashMap,
    ptr,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use cudarc::driver::{
    CudaContext, CudaStream, DevicePtr, DevicePtrMut, DriverError, result,
    sys::{self, CUdevice_attribute::*, CUresult::*},
};

pub(crate) use nvrtc::Nvrtc;
pub(crate) use scratch::Loan;
pub(crate) use stopwatch::Stopwatch;

use super::{
    Arg, Card, Fault, FaultKind, Kernel, Launch, Source,
    launch::Packed,
    memory::{Keeper, Memory, POISON},
};
use crate::{Error, Result};
use function::Function;

const OLDEST_CAPABILITY: usize = 75;

pub(crate) struct Gpu {
    stream: Arc<CudaStream>,
    nvrtc: &'static Nvrtc,
    functions: Mutex<HashMap<Kernel, Function>>,
    spares: scratch::Spares,
    /// Loaded when a product first asks for it.
    cublas: OnceLock<cublas::Loaded>,
}

impl Gpu {
    pub(super) fn new(stream: Arc<CudaStream>) -> Result<Self> {
        let (functions, spares, cublas) = Default::default();
        Ok(Self { stream, nvrtc: Nvrtc::get()?, functions, spares, cublas })
    }

    pub(super) fn ordinal(&self) -> usize {
        self.stream.context().ordinal()
    }

    pub(super) fn bind(&self) -> Result<()> {
        Ok(self.stream.context().bind_to_thread()?)
    }

    pub(super) fn allocate(&self, bytes: usize, pattern: Option<&[u8]>) -> Result<Memory<'static>> {
        // SAFETY: any bits are a valid byte, and no kernel trusts what it has not written.
        let attempt = || unsafe { self.stream.alloc::<u8>(bytes.max(1)) };
        let buffer = match attempt() {
            Err(DriverError(CUDA_ERROR_OUT_OF_MEMORY)) => self.free_spares().map(|()| attempt())?,
            outcome => outcome,
        };
        let buffer = buffer.map_err(|error| match error.0 {
            CUDA_ERROR_OUT_OF_MEMORY => Error::NoRoom(format!(
                "the GPU has no room for a tensor of {} MiB: use a smaller shape",
                bytes >> 20
            )),
            _ => error.into(),
        })?;
        let (address, stream) = (buffer.device_ptr(&self.stream).0, self.stream.cu_stream());
        // SAFETY: each range lies within the new buffer, and the two sides of a copy do not
        // overlap. The driver has taken pageable host memory by the time an upload returns.
        unsafe {
            match pattern {
                // compute-sanitizer's initcheck would take the poison for real values.
                None if std::env::var_os("KERNEL_DAYS_NO_POISON").is_some() => {}
                None | Some([]) => result::memset_d8_async(address, POISON, bytes, stream)?,
                Some(pattern) => {
                    let mut filled = pattern.len().min(bytes);
                    result::memcpy_htod_async(address, &pattern[..filled], stream)?;
                    while filled < bytes {
                        let more = filled.min(bytes - filled);
                        result::memcpy_dtod_async(address + filled as u64, address, more, stream)?;
                        filled += more;
                    }
                }
            }
        }
        Ok(Memory::Cuda { address, ordinal: self.ordinal(), _keeper: Keeper::Owned(buffer) })
    }

    pub(super) fn fill(&self, address: u64, words: usize, word: u32) -> Result<()> {
        self.bind()?;
        // SAFETY: the caller's tensor covers the range.
        Ok(unsafe { sys::cuMemsetD32Async(address, word, words, self.stream.cu_stream()) }
            .result()?)
    }

    pub(super) fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: each range is covered by a tensor of the caller's, and they are not the same one.
        Ok(unsafe { result::memcpy_dtod_async(to, from, bytes, self.stream.cu_stream()) }?)
    }

    /// `runs` runs of `width` bytes, each `stride` bytes after the last.
    pub(super) fn download(
        &self,
        address: u64,
        width: usize,
        runs: usize,
        stride: usize,
    ) -> Result<Vec<u8>> {
        let (mut bytes, stream) = (vec![0u8; width * runs], self.stream.cu_stream());
        self.bind()?;
        // SAFETY: the caller's tensor covers the runs, and `bytes` outlives the wait below.
        unsafe {
            if runs == 1 || bytes.is_empty() {
                result::memcpy_dtoh_async(&mut bytes, address, stream)?;
            } else {
                let copy = sys::CUDA_MEMCPY2D {
                    srcMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_DEVICE,
                    srcDevice: address,
                    srcPitch: stride,
                    dstMemoryType: sys::CUmemorytype::CU_MEMORYTYPE_HOST,
                    dstHost: bytes.as_mut_ptr().cast(),
                    dstPitch: width,
                    WidthInBytes: width,
                    Height: runs,
                    srcXInBytes: 0,
                    srcY: 0,
                    srcHost: ptr::null(),
                    srcArray: ptr::null_mut(),
                    dstXInBytes: 0,
                    dstY: 0,
                    dstDevice: 0,
                    dstArray: ptr::null_mut(),
                };
                sys::cuMemcpy2DAsync_v2(&copy, stream).result()?;
            }
        }
        self.stream.synchronize()?;
        Ok(bytes)
    }

    pub(super) fn borrow<'a, T>(&'a self, buffer: &'a impl DevicePtr<T>) -> Memory<'a> {
        let ordinal = buffer.stream().context().ordinal();
        let (address, guard) = buffer.device_ptr(&self.stream);
        Memory::Cuda { address, ordinal, _keeper: Keeper::Lent(guard) }
    }

    pub(super) fn borrow_mut<'a, T>(&'a self, buffer: &'a mut impl DevicePtrMut<T>) -> Memory<'a> {
        let ordinal = buffer.stream().context().ordinal();
        let (address, guard) = buffer.device_ptr_mut(&self.stream);
        Memory::Cuda { address, ordinal, _keeper: Keeper::Lent(guard) }
    }

    pub(super) fn forget(&mut self, file: &str) {
        let functions = self.functions.get_mut().unwrap_or_else(PoisonError::into_inner);
        functions.retain(|kernel, _| kernel.file != file);
    }

    pub(super) fn launch(
        &self,
        card: &Card,
        launch: &Launch,
        args: &[Arg],
        source: impl FnOnce() -> Result<Source>,
    ) -> Result<()> {
        let (context, kernel) = (self.stream.context(), &launch.kernel);
        context.bind_to_thread()?;
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        if !functions.contains_key(kernel) {
            let cubin = self.nvrtc.compile(&source()?, &kernel.name, card)?;
            functions.insert(kernel.clone(), Function::load(context, card, cubin)?);
        }
        let args = Packed::new(args);
        functions[kernel].validate(card, launch, &args)?;
        functions[kernel].launch(&self.stream, launch, &args).map_err(|error| match error.0 {
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => launch.too_large_to_cooperate(),
            CUDA_ERROR_NOT_SUPPORTED if launch.cooperative => launch.too_large_to_cooperate(),
            _ => error.into(),
        })
    }
}

pub(crate) fn driver_is_present() -> bool {
    // SAFETY: this only tries to load the driver's library. cudarc panics if we call it blind.
    unsafe { sys::is_culib_present() }
}

/// The newest CUDA that the driver runs, as 1000 × major + 10 × minor.
pub(crate) fn driver_version() -> Result<i32> {
    if !driver_is_present() {
        return Err(Error::Setup(
            "no NVIDIA driver was found: install one from nvidia.com/drivers, or use --device sim"
                .into(),
        ));
    }
    let mut version = 0;
    // SAFETY: the library is present, and the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    Ok(version)
}

/// The same, as people write it.
pub(crate) fn driver_name() -> Result<String> {
    driver_version().map(|version| format!("CUDA {}.{}", version / 1000, version % 1000 / 10))
}

pub(crate) fn open_stream(ordinal: usize) -> Result<Arc<CudaStream>> {
    if driver_version()? < 12000 {
        return Err(Error::Setup(format!(
            "the driver runs {}: update it to one for CUDA 12",
            driver_name()?
        )));
    }
    let count = match CudaContext::device_count() {
        Err(DriverError(CUDA_ERROR_NO_DEVICE)) => {
            return Err(Error::Setup(
                "the driver sees no GPU: check CUDA_VISIBLE_DEVICES, or use --device sim".into(),
            ));
        }
        count => count? as usize,
    };
    if ordinal >= count {
        return Err(Error::Setup(format!(
            "there is no GPU {ordinal}: the driver sees {count}, numbered from 0"
        )));
    }
    Ok(CudaContext::new(ordinal)?.default_stream())
}

pub(crate) fn describe(context: &CudaContext) -> Result<Card> {
    let attribute = |attribute| context.attribute(attribute).map(|value| value as usize);
    let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
    let capability = (10 * major + minor) as usize;
    if capability < OLDEST_CAPABILITY {
        return Err(Error::Setup(format!(
            "the {name} is sm_{capability}, and the course needs sm_{OLDEST_CAPABILITY} or \
             later: use --device sim"
        )));
    }
    let multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
    Ok(Card {
        name,
        capability,
        multiprocessors,
        shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        l2_bytes: attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        // Eight blocks work wherever there are clusters. Sixteen need a whole data-centre chip.
        cluster_blocks: match attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH)? {
            0 => 1,
            _ if matches!(major, 9 | 10) && multiprocessors >= 128 => 16,
            _ => 8,
        },
    })
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let kind = match error.0 {
            CUDA_ERROR_ILLEGAL_ADDRESS => FaultKind::OutOfBounds,
            CUDA_ERROR_MISALIGNED_ADDRESS => FaultKind::Misaligned,
            CUDA_ERROR_ILLEGAL_INSTRUCTION | CUDA_ERROR_LAUNCH_FAILED => FaultKind::Crash,
            CUDA_ERROR_OUT_OF_MEMORY => return Self::NoRoom("the GPU's memory is full".into()),
            code => return Self::Setup(format!("the CUDA driver answered {code:?}")),
        };
        let story = "the card does not say where. Run it with --device sim to find the line.";
        Fault::new(kind, "a kernel on the GPU", story).into()
    }
}
