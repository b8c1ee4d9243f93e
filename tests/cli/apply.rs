//! `apply`, on files as NumPy and PyTorch write them.

use std::{fs, io::Cursor, path::Path};

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use zip::ZipArchive;

use crate::{
    Expect, day61, day62, day63, folder,
    tensor_files::{bytes, npy, npz, output, read, read_npy, safetensors},
};

/// With `--groups 1 --eps 3`, x = [[[1, 1], [3, 3]]] gives this.
const X: [f32; 4] = [1.0, 1.0, 3.0, 3.0];
const Y: [f32; 4] = [-0.5, -0.5, 0.5, 0.5];
const OPTIONS: &str = "--groups 1 --eps 3";

fn clean_x() -> Vec<u8> {
    npy("<f4", "False", "1, 2, 2", &bytes(&X, f32::to_le_bytes))
}

#[test]
fn safetensors_keep_their_type_and_get_all_three_outputs() {
    let (folder, encode) = (folder(), |value| bf16::from_f32(value).to_le_bytes());
    let input = safetensors(&[
        ("x", Dtype::BF16, &[1, 2, 2], &bytes(&X, encode)),
        ("weight", Dtype::F32, &[2], &bytes(&[2.0, 4.0], f32::to_le_bytes)),
        ("bias", Dtype::F32, &[2], &bytes(&[10.0, 20.0], f32::to_le_bytes)),
        ("unrelated", Dtype::U8, &[1], &[7]),
    ]);
    fs::write(folder.path().join("in.safetensors"), input).unwrap();
    day63(&folder, &format!("apply in.safetensors -o out.safetensors --step 2 {OPTIONS}"))
        .exits(0, &["02_stable_moments"]);
    let output = read(&folder, "out.safetensors");
    let output = SafeTensors::deserialize(&output).unwrap();
    for (name, dtype, shape, data) in [
        ("y", Dtype::BF16, &[1, 2, 2][..], bytes(&[9.0, 9.0, 22.0, 22.0], encode)),
        ("mean", Dtype::F32, &[1, 1], bytes(&[2.0], f32::to_le_bytes)),
        ("rstd", Dtype::F32, &[1, 1], bytes(&[0.5], f32::to_le_bytes)),
    ] {
        assert_eq!(
            output.tensor(name).unwrap(),
            TensorView::new(dtype, shape.to_vec(), &data).unwrap()
        );
    }

    day63(&folder, &format!("apply in.safetensors -o out.npz {OPTIONS}"))
        .exits(0, &["y was widened"]);
    let mut archive = ZipArchive::new(Cursor::new(read(&folder, "out.npz"))).unwrap();
    assert_eq!(read_npy(archive.by_name("y.npy").unwrap()).1, [9.0, 9.0, 22.0, 22.0]);
    assert_eq!(read_npy(archive.by_name("mean.npy").unwrap()), (vec![1, 1], vec![2.0]));
}

#[test]
fn every_form_of_the_same_array_gives_the_same_result() {
    let doubles = bytes(&X, |value| f64::from(value).to_le_bytes());
    for (name, file, notice) in [
        ("clean.npy", clean_x(), "holds one tensor"),
        ("UPPER.NPY", clean_x(), ""),
        ("compressed.npz", npz(&[("other", npy("|O", "False", "", &[])), ("x", clean_x())]), ""),
        ("big-endian.npy", npy(">f4", "False", "1, 2, 2", &bytes(&X, f32::to_be_bytes)), ""),
        (
            "fortran.npy",
            npy("<f4", "True", "1, 2, 2", &bytes(&[1.0, 3.0, 1.0, 3.0], f32::to_le_bytes)),
            "",
        ),
        ("ints.npy", npy(">i2", "False", "1, 2, 2", &[0, 1, 0, 1, 0, 3, 0, 3]), "x holds integers"),
        (
            "BYTES.SafeTensors",
            safetensors(&[("x", Dtype::U8, &[1, 2, 2], &[1, 1, 3, 3])]),
            "x holds integers",
        ),
        ("double.npy", npy("<f8", "False", "1, 2, 2", &doubles), "x is float64"),
        (
            "double.safetensors",
            safetensors(&[("x", Dtype::F64, &[1, 2, 2], &doubles)]),
            "x is float64",
        ),
    ] {
        let folder = folder();
        fs::write(folder.path().join(name), file).unwrap();
        day63(&folder, &format!("apply {name} -o y.npy {OPTIONS}")).exits(0, &[notice]);
        assert_eq!(read_npy(&read(&folder, "y.npy")[..]), (vec![1, 2, 2], Y.to_vec()), "{name}");
    }
}

#[test]
fn half_precision_stays_half_precision() {
    let (folder, encode) = (folder(), |value| f16::from_f32(value).to_le_bytes());
    fs::write(folder.path().join("x.npy"), npy("<f2", "False", "1, 2, 2", &bytes(&X, encode)))
        .unwrap();
    day63(&folder, &format!("apply x.npy -o y.npy {OPTIONS}")).exits(0, &[]);
    let y = npyz::NpyFile::new(&read(&folder, "y.npy")[..]).unwrap().into_vec::<f16>();
    assert_eq!(y.unwrap(), Y.map(f16::from_f32));
}

#[test]
fn a_bad_file_is_named_and_the_old_output_survives() {
    let whole = safetensors(&[("x", Dtype::F32, &[1, 4], &[0; 16])]);
    let weight = npy("<f4", "False", "3,", &[0; 12]);
    for (name, file, words) in [
        ("a.npz", npz(&[("input", clean_x())]), "no tensor named x; it holds input"),
        (
            "a.npz",
            npz(&[("x", clean_x()), ("weight", weight)]),
            "weight must have the shape 2, but it has 3",
        ),
        ("a.npz", b"not a zip".to_vec(), "not a whole .npz file"),
        ("a.npy", Vec::new(), "not a NumPy array"),
        ("a.npy", npy("<f4", "False", "1000000, 1000000", &[0; 8]), "cut short"),
        ("a.npy", npy("<f4", "False", "4294967296, 4294967296, 16", &[]), "too large"),
        ("a.npy", npy("<f4", "False", "", &[0; 4]), "its shape is scalar"),
        (
            "a.npy",
            npy("|O", "False", "1, 1", b"a pickle"),
            "a pickle can run code, so it is never loaded",
        ),
        ("a.safetensors", whole[..whole.len() - 1].to_vec(), "not a whole safetensors file"),
        ("a.npy", npy("<c8", "False", "1, 1", &[0; 8]), "'<c8': save it as float32"),
        ("a.npy", b"\x80\x04a pickle by itself".to_vec(), "never loaded"),
        ("a.npz", npz(&[("a/data.pkl", Vec::new())]), "it comes from torch.save"),
        ("a.pt", Vec::new(), "safetensors.torch.save_file"),
        ("a.csv", Vec::new(), "must end in .safetensors, .npz or .npy"),
    ] {
        let folder = folder();
        fs::write(folder.path().join(name), file).unwrap();
        fs::write(folder.path().join("out.npz"), "precious").unwrap();
        day63(&folder, &format!("apply {name} -o out.npz {OPTIONS}")).exits(2, &[words]);
        assert_eq!(read(&folder, "out.npz"), b"precious");
    }
}

#[test]
fn the_input_is_never_replaced_and_a_step_may_decline() {
    let folder = folder();
    fs::write(folder.path().join("x.npy"), clean_x()).unwrap();
    day63(&folder, &format!("apply x.npy -o ./x.npy {OPTIONS}"))
        .exits(2, &["would replace the input"]);
    day63(&folder, &format!("apply x.npy -o y.npy --step 4 {OPTIONS}"))
        .exits(2, &["04_one_read cannot take this input"]);
    assert_eq!(read(&folder, "x.npy"), clean_x());
}

/// Writes f32 tensors of one shape to `in.npz`.
fn write_inputs(folder: &Path, shape: &str, tensors: &[(&str, &[f32])]) {
    let array = |values| npy("<f4", "False", shape, &bytes(values, f32::to_le_bytes));
    let arrays: Vec<_> = tensors.iter().map(|&(name, values)| (name, array(values))).collect();
    fs::write(folder.join("in.npz"), npz(&arrays)).unwrap();
}

#[test]
fn softmax_writes_a_gradient_when_it_is_given_one() {
    let (folder, apply) = (folder(), "apply in.npz -o out.npz");
    let path = folder.path();
    write_inputs(path, "1, 2", &[("x", &[7.0, 7.0]), ("dy", &[4.0, 0.0])]);
    day61(&path, apply).exits(0, &[]);
    assert_eq!((output(path, "y"), output(path, "dx")), (Some(vec![0.5; 2]), None));
    for (options, y, dx) in [("--step 1", 0.5, 1.0), ("--log", -0.693, 2.0)] {
        day62(&path, &format!("{apply} {options}")).exits(0, &[]);
        assert_eq!(
            (output(path, "y"), output(path, "dx")),
            (Some(vec![y; 2]), Some(vec![dx, -dx]))
        );
    }
}

#[test]
fn group_norm_takes_channels_last_and_a_gradient() {
    let (folder, apply) = (folder(), "apply in.npz -o out.npz --groups 2 --eps 0 --layout nhwc");
    let (path, x) = (folder.path(), [1.0, 0.0, 1.0, 8.0, 3.0, 8.0, 3.0, 0.0]);
    write_inputs(path, "1, 4, 2", &[("x", &x), ("dy", &[4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])]);
    day63(&path, apply).exits(0, &[]);
    assert_eq!(output(path, "mean").unwrap(), [2.0, 4.0]);
    assert_eq!(output(path, "dx").unwrap(), [2.0, 0.0, -2.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(output(path, "dweight"), None);
    day63(&path, &format!("{apply} --step 11")).exits(2, &["channels last begins at 12_"]);
}
