//! The `.safetensors` format.

use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::{Contents, Problem, unusable_type};
use crate::{DType, HostTensor};

pub(super) fn read(bytes: &[u8], wanted: &[&str]) -> Result<Contents, Problem> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|error| format!("not a whole safetensors file ({error})"))?;
    let mut contents = Contents::default();
    for (name, view) in file.iter() {
        contents.names.push(name.into());
        let dtype = match view.dtype() {
            _ if !wanted.contains(&name) => continue,
            Dtype::F32 => DType::F32,
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::Bf16,
            Dtype::F64 => {
                let values = view.data().as_chunks().0.iter().copied().map(f64::from_le_bytes);
                contents.insert_f64(name, view.shape(), values)?;
                continue;
            }
            other => return Err(unusable_type(name, &other.to_string())),
        };
        contents.tensors.insert(
            name.into(),
            HostTensor::from_bytes(dtype, view.shape(), view.data().to_vec())?,
        );
    }
    Ok(contents)
}

pub(super) fn write(tensors: &[(&str, HostTensor)]) -> Result<Vec<u8>, Problem> {
    let mut views = Vec::new();
    for (name, tensor) in tensors {
        let dtype = match tensor.dtype() {
            DType::F32 => Dtype::F32,
            DType::F16 => Dtype::F16,
            DType::Bf16 => Dtype::BF16,
            DType::I32 => Dtype::I32,
        };
        views.push((*name, TensorView::new(dtype, tensor.shape().to_vec(), tensor.bytes())?));
    }
    Ok(safetensors::serialize(views, None)?)
}
