//! Inputs whose answers are known without a reference, through the public API.

use day75::{Attention, Gradients};
use kernel_days::{
    DType::{self, Bf16, F16, F32, I32},
    Device, Tensor, View,
};
use test_support::{assert_close, assert_refused, upload, upload_labels, values};

use crate::ampere;

const WIDTH: usize = 8;

/// A device, a type and a number of queries for each of the kernels that `best` chooses among.
fn routes() -> [(Device, DType, usize); 4] {
    let device = || Device::from_env().unwrap();
    [(device(), F32, 20), (device(), Bf16, 20), (device(), Bf16, 2), (ampere(), F16, 20)]
}

/// One head, each of whose rows is all one number.
fn head(device: &Device, dtype: DType, rows: &[f32]) -> Tensor<'static> {
    let all: Vec<_> = rows.iter().flat_map(|&row| [row; WIDTH]).collect();
    upload(device, dtype, &[1, 1, rows.len(), WIDTH], &all)
}

/// One number for each row of out, lse, dq, dk and dv, with a dout of ones.
fn both_passes(device: &Device, attention: Attention, q: &Tensor, k: &Tensor) -> [Vec<f64>; 5] {
    with_dout(device, attention, k, &head(device, q.dtype(), &vec![1.0; q.shape()[2]]))
}

fn with_dout(device: &Device, attention: Attention, k: &Tensor, dout: &Tensor) -> [Vec<f64>; 5] {
    let like = |it: &Tensor| device.empty(it.dtype(), it.shape()).unwrap();
    let (mut out, mut lse) = (like(dout), device.empty(F32, &dout.shape()[..3]).unwrap());
    attention.forward(device, &mut out, &mut lse).unwrap();
    let (mut dq, mut dk, mut dv) = (like(dout), like(k), like(k));
    let gradients = Gradients { dq: (&mut dq).into(), dk: (&mut dk).into(), dv: (&mut dv).into() };
    attention.backward(device, &out, &lse, dout, gradients).unwrap();
    let rows = |it| values(device, it).into_iter().step_by(WIDTH).collect();
    [rows(&out), values(device, &lse), rows(&dq), rows(&dk), rows(&dv)]
}

#[test]
fn padding_may_hold_nan_and_gets_no_gradient() {
    for (device, dtype, queries) in routes() {
        let padded =
            |first: [f32; 2]| head(&device, dtype, &[&first[..], &[f32::NAN; 70]].concat());
        let (k, v) = (padded([1.0, 3.0]), padded([2.0, 4.0]));
        let (q, lengths) =
            (head(&device, dtype, &vec![0.0; queries]), upload_labels(&device, &[2]));
        let attention = Attention::new(&q, &k, &v).scale(0.5).key_lengths(&lengths);
        let [out, lse, dq, dk, dv] = both_passes(&device, attention, &q, &k);

        // Each weight is a half, and the gradients by the two scores are -4 and 4.
        assert_close(&out, &vec![3.0; queries], 1e-6);
        assert_close(&lse, &vec![2f64.ln(); queries], 1e-6);
        assert_close(&dq, &vec![4.0; queries], 1e-6);
        assert_eq!(dk, [0.0; 72]);
        assert_close(&dv, &[&[queries as f64 / 2.0; 2][..], &[0.0; 70]].concat(), 1e-6);
    }
}

#[test]
fn a_query_that_sees_no_key_gives_0_and_moves_nothing() {
    for (device, dtype, queries) in routes() {
        let (q, k) = (head(&device, dtype, &vec![1.0; queries]), head(&device, dtype, &[2.0]));
        let attention = Attention::new(&q, &k, &k).causal(true);
        let [mut out, lse, dq, _, dv] = both_passes(&device, attention, &q, &k);
        assert_close(&[out.pop().unwrap(), dv[0]], &[2.0, 1.0], 1e-6);
        assert!(out.iter().chain(&dq).all(|&it| it == 0.0), "{out:?} {dq:?}");
        assert!(lse[..queries - 1].iter().all(|&it| it == f64::NEG_INFINITY), "{lse:?}");
    }
}

#[test]
fn scores_of_ten_thousand_either_way_are_right() {
    for (device, dtype, queries) in routes() {
        let q = head(&device, dtype, &[1.0, -1.0].repeat(queries / 2));
        // The two largest scores lie in different tiles, and so do the two smallest.
        let (mut k, mut v) = ([1248.0; 140], [100.0; 140]);
        (k[0], k[139], k[1], k[138]) = (1264.0, 1264.0, 1232.0, 1232.0);
        (v[0], v[139], v[1], v[138]) = (1.0, 3.0, 5.0, 7.0);
        let (k, v) = (head(&device, dtype, &k), head(&device, dtype, &v));
        let [out, lse, .., dv] =
            both_passes(&device, Attention::new(&q, &k, &v).scale(1.0), &q, &k);
        assert_close(&out, &[2.0, 6.0].repeat(queries / 2), 1e-6);
        assert_close(&lse[..2], &[10_112.0, -9856.0].map(|it| it + 2f64.ln()), 1e-6);
        // In f32, such an lse is known only to a thousandth.
        assert_close(&dv[..2], &[queries as f64 / 4.0; 2], 4e-3);
    }
}

/// In one sum, the tensor cores would lose more than half a rounding of it.
#[test]
fn the_mean_of_very_many_equal_values_is_that_value() {
    const KEYS: usize = 200_000;
    let value = 2.0 - 2f32.powi(-10);
    let device = Device::from_env().unwrap();
    let scores: Vec<_> = (0..KEYS).map(|key| (key as f32).sin()).collect();
    let (k, v) = (head(&device, F16, &scores), head(&device, F16, &vec![value; KEYS]));
    let q = head(&device, F16, &[0.5; 17]);
    let mut out = device.empty(F16, q.shape()).unwrap();
    let mut lse = device.empty(F32, &[1, 1, 17]).unwrap();
    Attention::new(&q, &k, &v).forward(&device, &mut out, &mut lse).unwrap();
    assert_eq!(values(&device, &out), [f64::from(value); 17 * WIDTH]);
}

/// With one key, dv is the sum of dout. Its first two terms come to just under halfway between two
/// numbers of the type. The rest take it past that, but in one sum the tensor cores would drop them.
#[test]
fn very_many_small_terms_of_a_gradient_count_beside_a_large_one() {
    let mut terms = vec![2f32.powi(-13); 20_736];
    for (device, dtype, second, sum) in
        [(Device::from_env().unwrap(), F16, 15.75, 32_800.0), (ampere(), Bf16, 127.5, 33_024.0)]
    {
        (terms[0], terms[1]) = (32_768.0, second);
        let (dout, zero) = (head(&device, dtype, &terms), head(&device, dtype, &[0.0]));
        let [.., dv] = with_dout(&device, Attention::new(&dout, &zero, &zero), &zero, &dout);
        assert_eq!(dv, [sum]);
    }
}

#[test]
fn an_lse_too_coarse_to_give_the_weights_back_makes_the_gradients_nan() {
    for (device, dtype, queries) in routes() {
        let (q, k) =
            (head(&device, dtype, &vec![512.0; queries]), head(&device, dtype, &[992.0; 3]));
        let [out, _, gradients @ ..] =
            both_passes(&device, Attention::new(&q, &k, &k).scale(1.0), &q, &k);
        assert_close(&out, &vec![992.0; queries], 1e-2);
        assert!(gradients.iter().flatten().all(|it| it.is_nan()), "{gradients:?}");
    }
}

#[test]
fn a_key_length_out_of_range_is_never_followed() {
    let device = Device::from_env().unwrap();
    let (q, v) = (head(&device, F32, &[0.0]), head(&device, F32, &[2.0, 4.0]));
    for (length, mean) in [(i64::MIN, 0.0), (-1, 0.0), (3, 3.0), (1 << 32, 3.0)] {
        let lengths = upload_labels(&device, &[length]);
        let attention = Attention::new(&q, &v, &v).key_lengths(&lengths);
        assert_eq!(both_passes(&device, attention, &q, &v)[0], [mean]);
    }
}

#[test]
fn views_of_one_projection_give_what_copies_give() {
    for (device, dtype, length) in routes() {
        // Each token has four queries, two keys and two values.
        let token = 8 * WIDTH;
        let numbers: Vec<_> = (0..2 * length * token).map(|it| (it as f32 * 0.7).sin()).collect();
        let fused = upload(&device, dtype, &[numbers.len()], &numbers);
        let parts = [(0, 4), (4, 2), (6, 2)].map(|(first, heads)| {
            let (shape, strides) = ([2, heads, length, WIDTH], [length * token, WIDTH, token]);
            let start = |row: usize| {
                let index = [row / length / heads, row / length % heads, row % length];
                (0..3).map(|axis| index[axis] * strides[axis]).sum::<usize>() + first * WIDTH
            };
            let rows = (0..2 * heads * length).flat_map(|row| &numbers[start(row)..][..WIDTH]);
            let copy = upload(&device, dtype, &shape, &rows.copied().collect::<Vec<_>>());
            (
                View::strided(shape, strides),
                fused.slice(first * WIDTH..numbers.len()).unwrap(),
                copy,
            )
        });
        let result = |attention: Attention| {
            let mut out = device.empty(dtype, &[2, 4, length, WIDTH]).unwrap();
            let mut lse = device.empty(F32, &[2, 4, length]).unwrap();
            attention.causal(true).forward(&device, &mut out, &mut lse).unwrap();
            values(&device, &out)
        };
        let [q, k, v] = parts.each_ref().map(|(view, span, _)| view.of(span));
        let of_copies = Attention::new(&parts[0].2, &parts[1].2, &parts[2].2);
        assert_eq!(result(Attention::new(q, k, v)), result(of_copies));
    }
}

#[test]
fn what_makes_no_sense_is_an_error_that_names_the_cause() {
    let device = Device::from_env().unwrap();
    let empty = |dtype, shape: &[usize]| device.empty(dtype, shape).unwrap();
    let (q, k) = (empty(Bf16, &[2, 4, 3, 8]), empty(Bf16, &[2, 2, 5, 8]));
    let (out, lse) = (|| empty(Bf16, q.shape()), || empty(F32, &[2, 4, 3]));
    let forward = |attention: Attention| attention.forward(&device, &mut out(), &mut lse());
    let with_keys = |k: Tensor| forward(Attention::new(&q, &k, &k));
    let (plain, wide) = (|| Attention::new(&q, &k, &k), empty(Bf16, &[1, 1, 1, 257]));
    let endless = || View::strided([2, 2, 1 << 30, 8], [0; 3]).of(&k);
    for (outcome, words) in [
        (with_keys(empty(Bf16, &[5, 8])), "k must be [batch, heads, length, width]"),
        (with_keys(empty(F16, k.shape())), "k must be bf16"),
        (with_keys(empty(Bf16, &[1, 2, 5, 8])), "k must have the shape 2x2x5x8"),
        (with_keys(empty(Bf16, &[2, 3, 5, 8])), "4 heads, which do not divide among the 3"),
        (with_keys(empty(Bf16, &[2, 0, 5, 8])), "do not divide among the 0"),
        (forward(Attention::new(&q, &k, &q)), "v must have the shape 2x2x5x8"),
        (forward(Attention::new(&wide, &wide, &wide)), "1 to 256, but it is 257"),
        (forward(Attention::new(&q, endless(), endless())), "k may have up to 2^29"),
        (forward(plain().scale(f32::NAN)), "the scale must be finite"),
        (forward(plain().key_lengths(&empty(F32, &[2]))), "must be i32 or i64"),
        (forward(plain().key_lengths(&empty(I32, &[3]))), "key_lengths must have the shape 2"),
        (plain().forward(&device, &out(), &mut lse()), "out is read-only"),
        (plain().forward(&device, &mut out(), &mut out()), "lse must be f32"),
    ] {
        assert_refused(outcome, words);
    }
}
