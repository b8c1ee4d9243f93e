//! The `.safetensors` format.

use bytemuck::pod_collect_to_vec as elements;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::{Contents, Problem, unusable_type};
use crate::{DType, HostTensor};

pub(super) fn read(bytes: &[u8], wanted: &[&str]) -> Result<Contents, Problem> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|error| format!("not a whole safetensors file ({error})"))?;
    let mut contents = Contents::default();
    for (name, view) in file.iter() {
        contents.names.push(name.into());
        if wanted.contains(&name) {
            read_tensor(&view, name, &mut contents)?;
        }
    }
    Ok(contents)
}

fn read_tensor(view: &TensorView, name: &str, contents: &mut Contents) -> Result<(), Problem> {
    let (shape, bytes) = (view.shape(), view.data());
    let dtype = match view.dtype() {
        Dtype::F32 => DType::F32,
        Dtype::F16 => DType::F16,
        Dtype::BF16 => DType::Bf16,
        Dtype::I32 => DType::I32,
        Dtype::I64 => DType::I64,
        Dtype::F64 => return contents.insert_f64(name, shape, elements(bytes).into_iter()),
        Dtype::I8 => return contents.insert_integers::<i8>(name, shape, &elements(bytes)),
        Dtype::U8 => return contents.insert_integers::<u8>(name, shape, &elements(bytes)),
        Dtype::I16 => return contents.insert_integers::<i16>(name, shape, &elements(bytes)),
        Dtype::U16 => return contents.insert_integers::<u16>(name, shape, &elements(bytes)),
        Dtype::U32 => return contents.insert_integers::<u32>(name, shape, &elements(bytes)),
        Dtype::U64 => return contents.insert_integers::<u64>(name, shape, &elements(bytes)),
        other => return Err(unusable_type(name, &other.to_string())),
    };
    contents.tensors.insert(name.into(), HostTensor::from_bytes(dtype, shape, bytes.to_vec())?);
    Ok(())
}

pub(super) fn write(tensors: &[(&str, HostTensor)]) -> Result<Vec<u8>, Problem> {
    let mut views = Vec::new();
    for (name, tensor) in tensors {
        let dtype = match tensor.dtype() {
            DType::F32 => Dtype::F32,
            DType::F16 => Dtype::F16,
            DType::Bf16 => Dtype::BF16,
            DType::I32 => Dtype::I32,
            DType::I64 => Dtype::I64,
        };
        views.push((*name, TensorView::new(dtype, tensor.shape().to_vec(), tensor.bytes())?));
    }
    Ok(safetensors::serialize(views, None)?)
}
