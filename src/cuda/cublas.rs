//! Matrix products by cuBLAS.
//!
//! The types are cudarc's, but its loader does not find the copy that pip installs, and panics if
//! it finds none. So we load the library ourselves.

use std::{
    ffi::{c_int, c_void},
    ptr,
    sync::{Arc, Mutex, OnceLock, Weak},
};

use cudarc::{
    cublas::sys::{
        cublasComputeType_t, cublasGemmAlgo_t, cublasHandle_t, cublasMath_t, cublasOperation_t,
        cublasPointerMode_t, cudaDataType_t,
    },
    driver::{CudaContext, CudaStream, sys::CUstream},
};
use libloading::Library;

use base::{Error, Result, unsupported};

use super::{
    capture::outside_graphs,
    libraries::{CUBLAS, call},
    resource::{Buffer, Release, Resource},
};
use crate::tensor::{DType, Matrix, Product};

/// One handle for all of a device's streams.
pub(super) struct Shared {
    /// The one that may use the handle's own workspace.
    pub(super) first_stream: Weak<CudaStream>,
    /// Made when a product first asks for it. If that fails, the next product tries again.
    pub(super) cublas: Mutex<Option<Cublas>>,
}

pub(super) struct Cublas {
    library: &'static Library,
    handle: cublasHandle_t,
    /// Destroys the handle.
    pub(super) owner: Arc<Resource>,
    /// If a product's scale is on the device, so must be the factor for what c held before.
    pub(super) zero_and_one: Buffer,
}

// SAFETY: a handle may be used from any thread, one at a time, which its mutex sees to.
unsafe impl Send for Cublas {}

impl Shared {
    pub(super) fn new(stream: &Arc<CudaStream>) -> Self {
        Self { first_stream: Arc::downgrade(stream), cublas: Mutex::new(None) }
    }
}

/// Its threads and exit handlers outlive any handle, so it is never unloaded.
fn library() -> Result<&'static Library> {
    static LOADED: OnceLock<Result<Library, String>> = OnceLock::new();
    let load = || CUBLAS.load().map(|(library, _)| library).map_err(|error| error.to_string());
    LOADED.get_or_init(load).as_ref().or_else(unsupported)
}

impl Cublas {
    pub(super) fn new(
        context: &Arc<CudaContext>,
        zero_and_one: impl FnOnce() -> Result<Buffer>,
    ) -> Result<Self> {
        let library = library()?;
        let zero_and_one = zero_and_one()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the signatures are cublas_api.h's, and the handle is destroyed once, when idle.
        let created = outside_graphs(|| unsafe {
            succeed(call!(library, cublasCreate_v2(&mut handle => *mut cublasHandle_t))?)?;
            let address = handle.expose_provenance();
            let destroy = Release::WhenIdle(Box::new(move || {
                let handle = ptr::with_exposed_provenance_mut(address);
                let _ = call!(library, cublasDestroy_v2(handle => cublasHandle_t));
            }));
            let owner = Resource::new(context, None, Some(destroy));
            // Otherwise it may add up the parts of a long sum in 16 bits.
            succeed(call!(library, cublasSetMathMode(
                handle => cublasHandle_t,
                cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION => cublasMath_t
            ))?)?;
            Ok(Self { library, handle, owner, zero_and_one })
        });
        created.or_else(|error| match error {
            Error::Setup(reason) => unsupported(reason),
            error => Err(error),
        })
    }

    pub(super) fn version(&self) -> Option<String> {
        let mut number = 0;
        // SAFETY: the signature is cublas_api.h's, and the pointer is to a live integer.
        let status = unsafe {
            call!(self.library, cublasGetVersion_v2(
                self.handle => cublasHandle_t,
                &mut number => *mut c_int
            ))
        };
        status.and_then(succeed).ok()?;
        Some(format!("{}.{}.{}", number / 10_000, number / 100 % 100, number % 100))
    }

    /// Sets the next product's stream, which also takes back any earlier workspace.
    pub(super) fn aim(&self, stream: CUstream, workspace: Option<(u64, usize)>) -> Result<()> {
        // SAFETY: the signatures are cublas_api.h's, and both outlast the product.
        unsafe {
            succeed(call!(self.library, cublasSetStream_v2(
                self.handle => cublasHandle_t,
                stream => CUstream
            ))?)?;
            let Some((address, bytes)) = workspace else { return Ok(()) };
            succeed(call!(self.library, cublasSetWorkspace_v2(
                self.handle => cublasHandle_t,
                address as _ => *mut c_void,
                bytes => usize
            ))?)
        }
    }

    pub(super) fn multiply(&self, product: &Product) -> Result<()> {
        use cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
        use cublasPointerMode_t::{CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST};

        let (Product { a, b, c, scale, adds }, [m, n, k]) = (product, product.sizes());
        let int = |size: usize| {
            c_int::try_from(size).or_else(|_| unsupported("cuBLAS takes sizes up to 2^31 - 1"))
        };
        let (factors, index) = (&[0f32, 1.0], usize::from(*adds));
        let on_device = self.zero_and_one.address;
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
        NOT_SUPPORTED => unsupported("cuBLAS does not have this product for this GPU"),
        _ => Err(Error::Setup(format!("cuBLAS failed with status {status}"))),
    }
}
