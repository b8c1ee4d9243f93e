//! What Hopper's tensor memory accelerator must be told of a matrix.

use base::{Feature, Result, unsupported};
use cudarc::driver::sys::{self, CUtensorMapDataType::*};

use super::Device;
use crate::{
    cuda::Access,
    tensor::{Arg, DType, Matrix, Place},
};

/// A row of a box, which is also the width that it is swizzled over.
const BOX_BYTES: usize = 128;

#[doc(hidden)]
impl Matrix<'_> {
    /// The arguments for a kernel's `TensorMap`, with which it reads this matrix, as memory holds
    /// it, in boxes of so many rows of 128 bytes. Such parameters come before all others.
    pub fn input_map(&self, device: &Device, box_rows: usize) -> Result<Vec<Arg<'_>>> {
        let words = self.words(device, box_rows, Access::Read)?;
        Ok(with_address(device, self.input()[0], words))
    }

    /// The same for a kernel that writes it.
    pub fn output_map(&mut self, device: &Device, box_rows: usize) -> Result<Vec<Arg<'_>>> {
        if !self.can_be_written_by_map() {
            return unsupported("it writes rows that are whole vectors of 16 bytes");
        }
        let words = self.words(device, box_rows, Access::Write)?;
        Ok(with_address(device, self.output()[0], words))
    }

    /// Whether it can have a map: its rows begin on vectors, and a kernel's 32-bit coordinates can
    /// reach a little past its edges.
    pub fn can_be_mapped(&self) -> bool {
        let sizes = [self.stored[0], self.stored[1], self.stride];
        self.begins_on(self.dtype().vector_width())
            && sizes.iter().all(|it| (1..=1 << 30).contains(it))
    }

    /// Whether its rows end on vectors too. The engine writes the whole of a vector that an edge
    /// cuts.
    pub fn can_be_written_by_map(&self) -> bool {
        self.can_be_mapped() && self.has_whole_vectors_of(self.dtype().vector_width())
    }

    fn words(&self, device: &Device, box_rows: usize, access: Access) -> Result<Vec<Arg<'static>>> {
        device.require_own(&self.span)?;
        device.gpu().require(Feature::WarpGroups)?;
        self.dtype().require_float("a mapped matrix")?;
        if !self.can_be_mapped() {
            return unsupported("it takes sizes from 1 to 2^30, in rows that begin on 16 bytes");
        }
        let Some(cuda) = device.as_cuda() else {
            // The fields of the simulator's own `TensorMap`, after the first.
            let kind = DType::FLOATS.iter().take_while(|&&it| it != self.dtype()).count();
            let numbers = [self.stored[0], self.stored[1], self.stride, box_rows, kind];
            return Ok(numbers.map(|number| Arg::from(number as i64)).into());
        };
        cuda.announce(&self.span.memory, access)?;
        Ok(self.encode(box_rows)?.map(|word| Arg::from(word as i64)).into())
    }

    fn encode(&self, box_rows: usize) -> Result<[u64; 16]> {
        let (size, [rows, columns]) = (self.dtype().size(), self.stored);
        let element = match self.dtype() {
            DType::F16 => CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
            DType::Bf16 => CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
            _ => CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
        };
        let mut map = sys::CUtensorMap { opaque: [0; 16] };
        // SAFETY: the driver only writes `map`, and each array has as many entries as two axes
        // need.
        unsafe {
            sys::cuTensorMapEncodeTiled(
                &mut map,
                element,
                2,
                self.span.address() as _,
                [columns as u64, rows as u64].as_ptr(),
                [(self.stride * size) as u64].as_ptr(),
                [(BOX_BYTES / size) as u32, box_rows as u32].as_ptr(),
                [1, 1].as_ptr(),
                sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
                sys::CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_128B,
                sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        }
        .result()?;
        Ok(map.opaque)
    }
}

/// The simulator must see the tensor itself. A driver's words have its address among them.
fn with_address<'a>(device: &Device, tensor: Arg<'a>, words: Vec<Arg<'a>>) -> Vec<Arg<'a>> {
    (device.backend.place() == Place::Simulator)
        .then_some(tensor)
        .into_iter()
        .chain(words)
        .collect()
}
