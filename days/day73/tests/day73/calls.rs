//! What the API promises of its matrices: transposes, strides, types and errors.

use day73::{matmul, tiled::Tiled};
use kernel_days::{
    DType::{self, Bf16, F16, F32},
    Device, HostTensor, Matrix, Tensor,
    device::{Gpu, Product},
};
use test_support::{assert_refused, oldest_gpu, simulator_of};

const M: usize = 130;
const N: usize = 72;
const K: usize = 80;

/// Small whole numbers, so that every sum is exact in f32.
fn of_a(row: usize, k: usize) -> f32 {
    ((row * 7 + k * 3) % 5) as f32 - 2.0
}

fn of_b(row: usize, k: usize) -> f32 {
    ((row * row + k * (row + 1)) % 3) as f32 - 1.0
}

fn of_c(row: usize, column: usize) -> f32 {
    (0..K).map(|k| of_a(row, k) * of_b(column, k)).sum()
}

fn table(shape: [usize; 2], at: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    (0..shape[0] * shape[1]).map(|index| at(index / shape[1], index % shape[1])).collect()
}

fn upload(device: &Device, dtype: DType, shape: [usize; 2], values: &[f32]) -> Tensor<'static> {
    device.upload(&HostTensor::new(dtype, &shape, values).unwrap()).unwrap()
}

/// An operand of so many rows, as memory holds it.
fn stored(
    device: &Device,
    rows: usize,
    is_transposed: bool,
    at: fn(usize, usize) -> f32,
) -> Tensor<'static> {
    match is_transposed {
        true => upload(device, Bf16, [K, rows], &table([K, rows], |k, row| at(row, k))),
        false => upload(device, Bf16, [rows, K], &table([rows, K], at)),
    }
}

fn operand<'a>(stored: &'a Tensor, is_transposed: bool) -> Matrix<'a> {
    if is_transposed { Matrix::from(stored).transposed() } else { stored.into() }
}

fn values(device: &Device, tensor: &Tensor) -> Vec<f32> {
    device.download(tensor).unwrap().values().map(|value| value as f32).collect()
}

/// The chosen device, and a GPU that has only step 4.
fn devices() -> [Device; 2] {
    [Device::from_env().unwrap(), simulator_of(oldest_gpu())]
}

#[test]
fn either_operand_may_be_transposed() {
    for device in devices() {
        for [turns_a, turns_b] in [[false, true], [true, false], [true, true]] {
            let (a, b) = (stored(&device, M, turns_a, of_a), stored(&device, N, turns_b, of_b));
            let mut c = device.empty(F32, &[M, N]).unwrap();
            matmul(&device, operand(&a, turns_a), operand(&b, turns_b), &mut c).unwrap();
            assert_eq!(values(&device, &c), table([M, N], of_c), "{turns_a} {turns_b}");
        }
    }
}

#[test]
fn swapped_operands_may_be_transposed_too() {
    let (device, [m, n, k]) = (simulator_of(Gpu { sms: 2, ..Gpu::h100() }), [192, 256, 1024]);
    let a = upload(&device, Bf16, [k, m], &table([k, m], |k, row| of_a(row, k)));
    let b = upload(&device, Bf16, [k, n], &table([k, n], |k, row| of_b(row, k)));
    let mut c = device.empty(F32, &[m, n]).unwrap();
    matmul(&device, operand(&a, true), operand(&b, true), &mut c).unwrap();
    let sum = |row, column| (0..k).map(|k| of_a(row, k) * of_b(column, k)).sum();
    assert_eq!(values(&device, &c), table([m, n], sum));
    let kernels = format!("{:?}", device.as_simulator().unwrap().kernels());
    assert!(kernels.contains("StoreTransposed"), "{kernels}");
}

#[test]
fn in_f32_too_either_operand_may_be_transposed() {
    let (device, [m, n, k]) = (Device::from_env().unwrap(), [20, 12, 36]);
    let wanted = table([m, n], |i, j| (0..k).map(|at| of_a(i, at) * of_b(j, at)).sum());
    let stored = |rows: usize, turns: bool, at: fn(usize, usize) -> f32| match turns {
        true => upload(&device, F32, [k, rows], &table([k, rows], |i, j| at(j, i))),
        false => upload(&device, F32, [rows, k], &table([rows, k], at)),
    };
    for [turns_a, turns_b] in [[false, true], [true, false], [true, true]] {
        let (a, b) = (stored(m, turns_a, of_a), stored(n, turns_b, of_b));
        let [a, b] = [(&a, turns_a), (&b, turns_b)]
            .map(|(it, turns)| if turns { Matrix::from(it).transposed() } else { it.into() });
        let mut c = device.empty(F32, &[m, n]).unwrap();
        matmul(&device, a, b, &mut c).unwrap();
        assert_eq!(values(&device, &c), wanted, "{turns_a} {turns_b}");
    }
}

#[test]
fn c_may_be_transposed_or_some_columns_of_a_wider_tensor() {
    let device = Device::from_env().unwrap();
    let (a, b) = (stored(&device, M, false, of_a), stored(&device, N, false, of_b));
    let mut c = device.empty(F32, &[N, M]).unwrap();
    matmul(&device, &a, &b, Matrix::from(&mut c).transposed()).unwrap();
    assert_eq!(values(&device, &c), table([N, M], |column, row| of_c(row, column)));

    for first in [4, 3] {
        let mut c = upload(&device, F32, [M, N + 8], &[0.5; M * (N + 8)]);
        matmul(&device, &a, &b, c.columns_mut(first..first + N).unwrap()).unwrap();
        let wanted = |row, column: usize| match column.checked_sub(first) {
            Some(column @ ..N) => of_c(row, column),
            _ => 0.5,
        };
        assert_eq!(values(&device, &c), table([M, N + 8], wanted));
    }
}

#[test]
fn our_kernels_and_the_library_scale_and_add_alike() {
    for device in devices() {
        let (a, b) = (stored(&device, M, false, of_a), stored(&device, N, true, of_b));
        let scale = device.upload(&HostTensor::new(F32, &[], &[0.25]).unwrap()).unwrap();
        for by_library in [false, true] {
            let mut c = upload(&device, F32, [M, N], &[3.0; M * N]);
            let product = Product::new(operand(&a, false), operand(&b, true), (&mut c).into());
            let product = product.unwrap().times(Some(&scale)).adding(true);
            match by_library {
                true => { product }.by_library(&device).unwrap(),
                false => Tiled::new(&device, product).fastest().unwrap(),
            }
            assert_eq!(values(&device, &c), table([M, N], |i, j| 3.0 + 0.25 * of_c(i, j)));
        }
    }
}

#[test]
fn sums_are_in_f32_and_f32_is_not_rounded_to_tf32() {
    let device = Device::from_env().unwrap();
    let dot = |dtype, a: &[f32], b: &[f32]| {
        let [a, b] = [a, b].map(|row| upload(&device, dtype, [1, row.len()], row));
        let mut c = device.empty(F32, &[1, 1]).unwrap();
        matmul(&device, &a, &b, &mut c).unwrap();
        values(&device, &c)[0]
    };
    assert_eq!(dot(F32, &[1.0 + f32::EPSILON], &[1.0]), 1.0 + f32::EPSILON);
    assert_eq!(dot(F16, &[300.0; 8], &[300.0; 8]), 720_000.0);
    assert_eq!(dot(Bf16, &[1.0; 257], &[1.0; 257]), 257.0);
}

#[test]
fn what_makes_no_sense_is_an_error_that_names_the_cause() {
    let device = Device::from_env().unwrap();
    let empty = |dtype, shape: [usize; 2]| device.empty(dtype, &shape).unwrap();
    let (a, b, whole) = (empty(F16, [2, 8]), empty(F16, [3, 8]), empty(DType::I32, [2, 8]));
    let mut c = empty(F16, [2, 3]);
    for (outcome, words) in [
        (matmul(&device, &whole, &b, &mut c), "a must be f32, f16 or bf16"),
        (matmul(&device, &a, &empty(Bf16, [3, 8]), &mut c), "b must be f16"),
        (matmul(&device, &a, &empty(F16, [3, 9]), &mut c), "they have 8 and 9"),
        (matmul(&device, &a, &b, &mut empty(Bf16, [2, 3])), "c must be f16 or f32"),
        (matmul(&device, &b, &a, &mut c), "c must be 3x2, but it is 2x3"),
        (matmul(&device, &a, &b, &c), "read-only"),
    ] {
        assert_refused(outcome, words);
    }
}

#[test]
fn rows_of_c_that_end_within_a_vector_leave_the_rest_of_it_alone() {
    const RAGGED: usize = N - 2;
    let device = Device::from_env().unwrap();
    let (a, b) = (stored(&device, M, false, of_a), stored(&device, RAGGED, false, of_b));
    let mut c = upload(&device, F32, [M, N], &[0.5; M * N]);
    assert!(!Matrix::from(c.columns(0..RAGGED).unwrap()).can_be_written_by_map());
    matmul(&device, &a, &b, c.columns_mut(0..RAGGED).unwrap()).unwrap();
    let wanted = |row, column| if column < RAGGED { of_c(row, column) } else { 0.5 };
    assert_eq!(values(&device, &c), table([M, N], wanted));
}
