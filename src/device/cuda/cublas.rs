//! Matrix products by cuBLAS.
//!
//! The types are cudarc's, but its loader does not find the copy that pip installs, and panics if it
//! finds none. So we load the library ourselves.

use std::{
    ffi::{c_int, c_void},
    ptr,
    sync::{Arc, Mutex, PoisonError},
};

use cudarc::{
    cublas::sys::{
        cublasComputeType_t, cublasGemmAlgo_t, cublasHandle_t, cublasMath_t, cublasOperation_t,
        cublasPointerMode_t, cudaDataType_t,
    },
    driver::{CudaSlice, CudaStream, DevicePtr, sys::CUstream},
};
use libloading::Library;

use super::{
    Gpu,
    libraries::{CUBLAS, call},
};
use crate::{DType, Error, Matrix, Result, course::unsupported, device::Product};

pub(super) struct Cublas {
    library: Library,
    handle: cublasHandle_t,
    stream: Arc<CudaStream>,
    /// If a product's scale is on the device, so must be the factor for what c held before.
    zero_and_one: CudaSlice<f32>,
}

// SAFETY: a handle may be used from any thread, one at a time, which its mutex sees to.
unsafe impl Send for Cublas {}

/// The library, or why there is none.
pub(super) type Loaded = Result<Mutex<Cublas>, String>;

impl Gpu {
    pub(in crate::device) fn multiply(&self, product: &Product) -> Result<()> {
        self.bind()?;
        let load = || Cublas::new(&self.stream).map(Mutex::new).map_err(|error| error.to_string());
        match self.cublas.get_or_init(load) {
            Ok(cublas) => cublas.lock().unwrap_or_else(PoisonError::into_inner).multiply(product),
            Err(reason) => unsupported(reason),
        }
    }

    /// cuBLAS's version, if a product has used it.
    pub(crate) fn cublas_version(&self) -> Option<String> {
        let cublas = self.cublas.get()?.as_ref().ok()?.lock().ok()?;
        let mut number = 0;
        // SAFETY: the signature is cublas_api.h's, and the pointer is to a live integer.
        let status = unsafe {
            call!(cublas.library, cublasGetVersion_v2(
                cublas.handle => cublasHandle_t,
                &mut number => *mut c_int
            ))
        };
        status.and_then(succeed).ok()?;
        Some(format!("{}.{}.{}", number / 10_000, number / 100 % 100, number % 100))
    }
}

impl Cublas {
    fn new(stream: &Arc<CudaStream>) -> Result<Self> {
        let (library, zero_and_one) = (CUBLAS.load()?.0, stream.clone_htod(&[0.0, 1.0])?);
        // Its threads and exit handlers outlive any handle, so it must never be unloaded.
        std::mem::forget(CUBLAS.load()?);
        let mut handle = ptr::null_mut();
        // SAFETY: the signatures are cublas_api.h's, and the stream lives as long as the handle.
        unsafe {
            succeed(call!(library, cublasCreate_v2(&mut handle => *mut cublasHandle_t))?)?;
            let cublas = Self { library, handle, stream: stream.clone(), zero_and_one };
            succeed(call!(cublas.library, cublasSetStream_v2(
                handle => cublasHandle_t,
                stream.cu_stream() => CUstream
            ))?)?;
            // Otherwise it may add up the parts of a long sum in 16 bits.
            succeed(call!(cublas.library, cublasSetMathMode(
                handle => cublasHandle_t,
                cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION => cublasMath_t
            ))?)?;
            Ok(cublas)
        }
    }

    fn multiply(&self, product: &Product) -> Result<()> {
        use cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
        use cublasPointerMode_t::{CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST};

        let (Product { a, b, c, scale, adds }, [m, n, k]) = (product, product.sizes());
        let int = |size: usize| {
            c_int::try_from(size).or_else(|_| unsupported("cuBLAS takes sizes up to 2^31 - 1"))
        };
        let (factors, index) = (&[0f32, 1.0], usize::from(*adds));
        let (on_device, _guard) = self.zero_and_one.device_ptr(&self.stream);
        let (mode, alpha, beta) = match scale {
            Some(it) => (CUBLAS_POINTER_MODE_DEVICE, it.address(), on_device + 4 * index as u64),
            None => {
                let address = |index: usize| ptr::from_ref(&factors[index]) as u64;
                (CUBLAS_POINTER_MODE_HOST, address(1), address(index))
            }
        };
        // cuBLAS stores by columns, so it sees the transpose of all that we have: cᵀ = b·aᵀ.
        let for_b = if b.is_transposed() { CUBLAS_OP_N } else { CUBLAS_OP_T };
        let for_a = if a.is_transposed() { CUBLAS_OP_T } else { CUBLAS_OP_N };
        // SAFETY: the signatures are cublas_api.h's. Each matrix's span covers its sizes at its
        // stride, c is writable, and factors on the host are read before the call returns.
        unsafe {
            succeed(call!(self.library, cublasSetPointerMode_v2(
                self.handle => cublasHandle_t,
                mode => cublasPointerMode_t
            ))?)?;
            succeed(call!(self.library, cublasGemmEx(
                self.handle => cublasHandle_t,
                for_b => cublasOperation_t, for_a => cublasOperation_t,
                int(n)? => c_int, int(m)? => c_int, int(k)? => c_int,
                alpha as _ => *const c_void,
                b.span.address() as _ => *const c_void,
                type_of(b) => cudaDataType_t, int(b.stride.max(1))? => c_int,
                a.span.address() as _ => *const c_void,
                type_of(a) => cudaDataType_t, int(a.stride.max(1))? => c_int,
                beta as _ => *const c_void,
                c.span.address() as _ => *mut c_void,
                type_of(c) => cudaDataType_t, int(c.stride)? => c_int,
                cublasComputeType_t::CUBLAS_COMPUTE_32F => cublasComputeType_t,
                cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT => cublasGemmAlgo_t
            ))?)
        }
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        if self.stream.context().bind_to_thread().is_ok() {
            // SAFETY: the signature is cublas_api.h's, and the handle is ours alone.
            let _ = unsafe { call!(self.library, cublasDestroy_v2(self.handle => cublasHandle_t)) };
        }
    }
}

fn type_of(matrix: &Matrix) -> cudaDataType_t {
    match matrix.dtype() {
        DType::F16 => cudaDataType_t::CUDA_R_16F,
        DType::Bf16 => cudaDataType_t::CUDA_R_16BF,
        _ => cudaDataType_t::CUDA_R_32F,
    }
}

fn succeed(status: c_int) -> Result<()> {
    const NO_MEMORY: c_int = 3;
    const NOT_SUPPORTED: c_int = 15;
    match status {
        0 => Ok(()),
        NO_MEMORY => Err(Error::NoRoom("the GPU has no room for cuBLAS's working memory".into())),
        NOT_SUPPORTED => unsupported("cuBLAS does not have this product for this card"),
        _ => Err(Error::Setup(format!("cuBLAS failed with status {status}"))),
    }
}
