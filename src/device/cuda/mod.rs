//! A real card, through cudarc and NVRTC. Every library is loaded at run time.

mod cublas;
mod driver;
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
    CudaStream, DevicePtr, DevicePtrMut, DriverError, result,
    sys::{self, CUresult::*},
};

pub(crate) use driver::{describe, driver_is_present, driver_name, driver_version, open_stream};
pub(crate) use nvrtc::Nvrtc;
pub(crate) use scratch::Loan;
pub(crate) use stopwatch::Stopwatch;

use super::{
    Arg, Card, Kernel, Launch, Source,
    launch::Packed,
    memory::{Keeper, Memory, POISON},
};
use crate::{Error, Result};
use function::Function;

pub(crate) struct Gpu {
    stream: Arc<CudaStream>,
    nvrtc: &'static Nvrtc,
    functions: Mutex<HashMap<Kernel, Function>>,
    spares: scratch::Spares,
    /// Loaded when a product first asks for it.
    cublas: OnceLock<cublas::Loaded>,
}

impl Gpu {
    pub(super) fn new(stream: Arc<CudaStream>, card: &Card) -> Result<Self> {
        let (functions, spares, cublas) = Default::default();
        Ok(Self { stream, nvrtc: Nvrtc::for_real(card)?, functions, spares, cublas })
    }

    pub(crate) fn ordinal(&self) -> usize {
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
                "the GPU has no room for a tensor of {} MiB: use a smaller shape, or end other \
                 programs",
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
