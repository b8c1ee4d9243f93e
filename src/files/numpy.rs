//! NumPy's `.npy` format, and `.npz`, which is a zip file of those.

use std::io::{Cursor, Read, Write};

use half::f16;
use npyz::{
    AutoSerialize, NpyFile, NpyHeader, Order,
    TypeChar::{Float, Int, Uint},
    WriteOptions, WriterBuilder,
};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::{Contents, Problem, unusable_type};
use crate::{DType, HostTensor, Shape};

pub(super) fn read_npy(bytes: &[u8], name: &str) -> Result<Contents, Problem> {
    let mut contents = Contents { names: vec![name.into()], ..Contents::default() };
    read_array(bytes, name, &mut contents)?;
    Ok(contents)
}

pub(super) fn read_npz(bytes: &[u8], wanted: &[&str]) -> Result<Contents, Problem> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))
        .map_err(|error| format!("not a whole .npz file ({error})"))?;
    let mut contents = Contents::default();
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry.name()?.trim_end_matches(".npy").to_owned();
        if wanted.contains(&name.as_str()) {
            let mut array = Vec::new();
            entry
                .read_to_end(&mut array)
                .map_err(|error| format!("{name} is damaged ({error})"))?;
            read_array(&array, &name, &mut contents)?;
        }
        contents.names.push(name);
    }
    Ok(contents)
}

fn read_array(mut bytes: &[u8], name: &str, contents: &mut Contents) -> Result<(), Problem> {
    let header = NpyHeader::from_reader(&mut bytes)
        .map_err(|error| format!("{name} is not a NumPy array ({error})"))?;
    let stored = header.dtype();
    let unusable = || unusable_type(name, &format!("NumPy's type {}", stored.descr()));
    let (kind, size) = match &stored {
        npyz::DType::Plain(plain) if plain.size_field() <= 8 => {
            (plain.type_char(), plain.size_field() as usize)
        }
        _ => return Err(unusable()),
    };
    if !matches!(kind, Float | Int | Uint) {
        return Err(unusable());
    }
    let shape = Shape::new(&header.shape().iter().map(|&axis| axis as usize).collect::<Vec<_>>())?;
    if shape.elements() * size > bytes.len() {
        let (needed, left) = (shape.elements() * size, bytes.len());
        return Err(format!(
            "{name} is cut short: its shape {shape} needs {needed} bytes, and {left} are there"
        )
        .into());
    }
    let file = NpyFile::with_header(header, bytes);
    let tensor = match (kind, size) {
        (Float, 2) => HostTensor::from_elements(&shape, &row_major::<f16>(file, &shape)?)?,
        (Float, 4) => HostTensor::from_elements(&shape, &row_major::<f32>(file, &shape)?)?,
        (Int, 4) => HostTensor::from_elements(&shape, &row_major::<i32>(file, &shape)?)?,
        (Float, _) => {
            return contents.insert_f64(name, &shape, row_major(file, &shape)?.into_iter());
        }
        (Int, 1) => return contents.insert_integers::<i8>(name, &shape, &row_major(file, &shape)?),
        (Int, 2) => {
            return contents.insert_integers::<i16>(name, &shape, &row_major(file, &shape)?);
        }
        (Int, _) => {
            return contents.insert_integers::<i64>(name, &shape, &row_major(file, &shape)?);
        }
        (_, 1) => return contents.insert_integers::<u8>(name, &shape, &row_major(file, &shape)?),
        (_, 2) => return contents.insert_integers::<u16>(name, &shape, &row_major(file, &shape)?),
        (_, 4) => return contents.insert_integers::<u32>(name, &shape, &row_major(file, &shape)?),
        (_, _) => return contents.insert_integers::<u64>(name, &shape, &row_major(file, &shape)?),
    };
    contents.tensors.insert(name.into(), tensor);
    Ok(())
}

fn row_major<T: npyz::Deserialize + Copy>(
    file: NpyFile<&[u8]>,
    shape: &Shape,
) -> Result<Vec<T>, Problem> {
    let (order, strides) = (file.order(), file.strides().to_vec());
    let stored = file.into_vec::<T>()?;
    if order == Order::C {
        return Ok(stored);
    }
    let place = |mut index: usize| {
        shape.iter().zip(&strides).rev().fold(0, |place, (&axis, &stride)| {
            let coordinate = index % axis;
            index /= axis;
            place + coordinate * stride as usize
        })
    };
    Ok((0..stored.len()).map(|index| stored[place(index)]).collect())
}

pub(super) fn write_npy(tensor: &HostTensor) -> Result<Vec<u8>, Problem> {
    fn write<T: AutoSerialize>(
        shape: &Shape,
        values: impl Iterator<Item = T>,
    ) -> Result<Vec<u8>, Problem> {
        let shape: Vec<u64> = shape.iter().map(|&axis| axis as u64).collect();
        let mut bytes = Vec::new();
        let mut writer =
            WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd()?;
        writer.extend(values)?;
        writer.finish()?;
        Ok(bytes)
    }
    let (shape, values) = (tensor.shape(), tensor.values());
    match tensor.dtype() {
        DType::F16 => write(shape, values.map(f16::from_f64)),
        DType::F32 | DType::Bf16 => write(shape, values.map(|value| value as f32)),
        DType::I32 => write(shape, values.map(|value| value as i32)),
        DType::I64 => write(shape, values.map(|value| value as i64)),
    }
}

pub(super) fn write_npz(tensors: &[(&str, HostTensor)]) -> Result<Vec<u8>, Problem> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (name, tensor) in tensors {
        archive.start_file(format!("{name}.npy"), options)?;
        archive.write_all(&write_npy(tensor)?)?;
    }
    Ok(archive.finish()?.into_inner())
}
