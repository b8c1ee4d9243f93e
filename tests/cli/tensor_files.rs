//! Makes and reads tensor files, without the code under test.

use std::{
    fs,
    io::{Cursor, Write},
    path::Path,
};

use safetensors::{Dtype, tensor::TensorView};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

pub fn bytes<const N: usize>(values: &[f32], encode: impl Fn(f32) -> [u8; N]) -> Vec<u8> {
    values.iter().copied().flat_map(encode).collect()
}

pub fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

pub fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    npy("<f4", "False", shape, &bytes(values, f32::to_le_bytes))
}

pub fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays {
        archive.start_file(format!("{name}.npy"), SimpleFileOptions::default()).unwrap();
        archive.write_all(array).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn safetensors(tensors: &[(&str, Dtype, &[usize], &[u8])]) -> Vec<u8> {
    let views = tensors.iter().map(|&(name, dtype, shape, data)| {
        (name, TensorView::new(dtype, shape.to_vec(), data).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

pub fn read_npy(bytes: impl std::io::Read) -> (Vec<u64>, Vec<f32>) {
    let file = npyz::NpyFile::new(bytes).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

pub fn read(folder: impl AsRef<Path>, name: &str) -> Vec<u8> {
    fs::read(folder.as_ref().join(name)).unwrap()
}

/// A tensor of `out.npz`, to three decimals.
pub fn output(folder: &Path, name: &str) -> Option<Vec<f32>> {
    let mut archive = ZipArchive::new(Cursor::new(read(folder, "out.npz"))).unwrap();
    let (_, values) = read_npy(archive.by_name(&format!("{name}.npy")).ok()?);
    Some(values.iter().map(|value| (value * 1e3).round() / 1e3).collect())
}
