//! What only a GPU can show. Run with `cargo test -p day72 -- --ignored`.

use course::{BEST, Case, IGNORED_ROWS};
use day72::{CrossEntropy, DAY};
use kernel_days::{DType, Device};
use test_support::{REPEATS, assert_close, own_stream, upload_labels, values};

#[test]
#[ignore = "needs a GPU"]
fn it_runs_on_the_callers_own_stream_and_buffers_and_repeats_its_bits() {
    let (stream, device) = own_stream();
    // In part of a warp with a tree of two levels, in a cluster, and in chunks.
    for shape in [[20_000, 101], [30, 131_072], [2, 1_500_001]] {
        let numbers: Vec<f32> =
            (0..shape[0] * shape[1]).map(|index| (index as f32).sin()).collect();
        let logits = stream.clone_htod(&numbers).unwrap();
        let labels = stream.clone_htod(&vec![7i64; shape[0]]).unwrap();
        let run = || {
            let mut loss = stream.alloc_zeros::<f32>(1).unwrap();
            let mut dlogits = stream.alloc_zeros::<f32>(numbers.len()).unwrap();
            CrossEntropy::new()
                .loss_and_gradient(
                    &device,
                    &device.borrow(&logits, &shape).unwrap(),
                    &device.borrow(&labels, &shape[..1]).unwrap(),
                    &mut device.borrow_mut(&mut loss, &[]).unwrap(),
                    &mut device.borrow_mut(&mut dlogits, &shape).unwrap(),
                )
                .unwrap();
            [loss, dlogits].map(|buffer| stream.clone_dtoh(&buffer).unwrap())
        };
        let first = run();
        assert!((first[0][0] - (shape[1] as f32).ln()).abs() < 1.5, "{shape:?}");
        assert!((0..REPEATS).all(|_| run() == first));
        assert_eq!(stream.clone_dtoh(&logits).unwrap(), numbers);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn f16_zeros_do_not_overflow_the_sum() {
    const SHAPE: [usize; 2] = [8192, 50_257];
    let (stream, device) = own_stream();
    let zeros = stream.alloc_zeros::<half::f16>(SHAPE[0] * SHAPE[1]).unwrap();
    let (logits, labels) =
        (device.borrow(&zeros, &SHAPE).unwrap(), upload_labels(&device, &[9; 8192]));
    let mut loss = device.empty(DType::F32, &[]).unwrap();
    CrossEntropy::new().loss(&device, &logits, &labels, &mut loss).unwrap();
    assert_close(&values(&device, &loss), &[10.824905], 1e-6);
}

#[test]
#[ignore = "needs a GPU with 20 GiB"]
fn both_of_bests_ways_are_right_past_2_to_the_32_elements() {
    let device = Device::cuda(0).unwrap();
    for columns in [50_257, 4_000_001] {
        let case = Case::new("loss-grad", DType::Bf16, &[(1 << 32) / columns + 2, columns]);
        let verdict = DAY.check(&device, &BEST, &case.with(IGNORED_ROWS)).unwrap();
        assert!(verdict.passed(), "{columns}: {verdict:?}");
    }
}
