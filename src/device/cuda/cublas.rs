//! Matrix products by cuBLAS.
//!
//! The types are cudarc's, but its loader does not find the copy that pip installs, and panics if it
//! finds none. So we load the library ourselves.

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
    driver::{CudaStream, sys::CUstream},
};
use libloading::Library;

use super::{
    Access, Gpu, Resource,
    capture::{Capture, outside_graphs},
    libraries::{CUBLAS, call},
    lock,
    memory::Buffer,
    resource::Release,
    stream::is_per_thread,
};
use crate::{
    DType, Error, Matrix, Result,
    device::{Card, Product},
    error::unsupported,
};

/// One handle for all of a device's streams.
pub(super) struct Shared {
    /// The one that may use the handle's own workspace.
    first_stream: Weak<CudaStream>,
    /// Made when a product first asks for it. If that fails, the next product tries again.
    cublas: Mutex<Option<Cublas>>,
}

struct Cublas {
    library: &'static Library,
    handle: cublasHandle_t,
    /// Destroys the handle.
    owner: Arc<Resource>,
    /// If a product's scale is on the device, so must be the factor for what c held before.
    zero_and_one: Buffer,
}

// SAFETY: a handle may be used from any thread, one at a time, which its mutex sees to.
unsafe impl Send for Cublas {}

impl Shared {
    pub(super) fn new(stream: &Arc<CudaStream>) -> Self {
        Self { first_stream: Arc::downgrade(stream), cublas: Mutex::new(None) }
    }
}

impl Gpu {
    pub(in crate::device) fn multiply(&self, card: &Card, product: &Product) -> Result<()> {
        let mut shared = lock(&self.cublas.cublas);
        let cublas = match &mut *shared {
            Some(cublas) => cublas,
            none => none.insert(Cublas::new(self).or_else(|error| match error {
                Error::NoRoom(_) => self.free_spares().and_then(|()| Cublas::new(self)),
                error => Err(error),
            })?),
        };
        // The sizes that cuBLAS's manual recommends.
        let bytes = if card.capability >= 90 { 32 << 20 } else { 4 << 20 };
        let workspace = if self.needs_workspace()? { Some(self.lend(bytes)?) } else { None };
        let Product { a, b, c, scale, .. } = product;
        let inputs = [&a.span, &b.span].into_iter().chain(*scale);
        let outputs = [&c.span.memory].into_iter().chain(&workspace);
        let uses = inputs
            .filter_map(|input| input.memory.used(Access::Read))
            .chain(outputs.filter_map(|output| output.used(Access::Write)))
            .chain([&cublas.owner, &cublas.zero_and_one.resource].map(|it| (it, Access::Read)));
        self.queue(uses, |stream| {
            cublas.aim(stream, workspace.as_ref().map(|memory| (memory.address(), bytes)))?;
            outside_graphs(|| cublas.multiply(product))
        })
    }

    /// The handle's own workspace serves one stream, and no graph.
    fn needs_workspace(&self) -> Result<bool> {
        let is_first = ptr::eq(self.cublas.first_stream.as_ptr(), Arc::as_ptr(&self.stream));
        let is_captured = Capture::of(&self.stream)?.is_some();
        Ok(!is_first || is_per_thread(&self.stream) || is_captured || self.has_allocator())
    }

    /// cuBLAS's version, if a product has used it.
    pub(crate) fn cublas_version(&self) -> Option<String> {
        let shared = lock(&self.cublas.cublas);
        let (cublas, mut number) = (shared.as_ref()?, 0);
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

/// Its threads and exit handlers outlive any handle, so it is never unloaded.
fn library() -> Result<&'static Library> {
    static LOADED: OnceLock<Result<Library, String>> = OnceLock::new();
    let load = || CUBLAS.load().map(|(library, _)| library).map_err(|error| error.to_string());
    LOADED.get_or_init(load).as_ref().or_else(unsupported)
}

impl Cublas {
    fn new(gpu: &Gpu) -> Result<Self> {
        let library = library()?;
        let zero_and_one = gpu.buffer(8, Some(bytemuck::bytes_of(&[0f32, 1.0])))?;
        let mut handle = ptr::null_mut();
        // SAFETY: the signatures are cublas_api.h's, and the handle is destroyed once, when idle.
        let created = outside_graphs(|| unsafe {
            succeed(call!(library, cublasCreate_v2(&mut handle => *mut cublasHandle_t))?)?;
            let address = handle.expose_provenance();
            let destroy = Release::WhenIdle(Box::new(move || {
                let handle = ptr::with_exposed_provenance_mut(address);
                let _ = call!(library, cublasDestroy_v2(handle => cublasHandle_t));
            }));
            let owner = Resource::new(gpu.stream.context(), None, Some(destroy));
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

    /// Sets the next product's stream, which also takes back any earlier workspace.
    fn aim(&self, stream: CUstream, workspace: Option<(u64, usize)>) -> Result<()> {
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

    fn multiply(&self, product: &Product) -> Result<()> {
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
        NOT_SUPPORTED => unsupported("cuBLAS does not have this product for this card"),
        _ => Err(Error::Setup(format!("cuBLAS failed with status {status}"))),
    }
}
