//! What only a GPU can show. Run with `cargo test -p day62 -- --ignored`.

use course::{BEST, Case};
use day62::{DAY, Softmax};
use kernel_days::{DType, Device};
use test_support::{REPEATS, own_stream};

#[test]
#[ignore = "needs a GPU"]
fn it_runs_on_the_callers_own_stream_and_buffers_and_repeats_its_bits() {
    let (stream, device) = own_stream();
    // In a block, in a cluster, and in chunks.
    for shape in [[300, 1001], [6, 131_072], [2, 1_500_001]] {
        let values: Vec<f32> = (0..shape[0] * shape[1]).map(|index| (index as f32).sin()).collect();
        let x = stream.clone_htod(&values).unwrap();
        let run = || {
            let mut y = stream.alloc_zeros::<f32>(values.len()).unwrap();
            let (input, output) = (device.borrow(&x, &shape), device.borrow_mut(&mut y, &shape));
            Softmax::new().forward(&device, &input.unwrap(), &mut output.unwrap()).unwrap();
            stream.clone_dtoh(&y).unwrap()
        };
        let first = run();
        let total: f64 = first.iter().copied().map(f64::from).sum();
        assert!((total / shape[0] as f64 - 1.0).abs() < 1e-6, "{shape:?}");
        assert!((0..REPEATS).all(|_| run() == first));
        assert_eq!(stream.clone_dtoh(&x).unwrap(), values);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn more_rows_than_a_grids_y_axis_has_blocks() {
    let (device, case) =
        (Device::cuda(0).unwrap(), Case::new("forward", DType::F32, &[2_200_000, 2]));
    for step in DAY.steps() {
        let verdict = DAY.check(&device, step, &case).unwrap();
        assert!(verdict.passed() || !step.needs.is_empty() && !verdict.failed(), "{verdict:?}");
    }
}

#[test]
#[ignore = "needs a GPU with 20 GiB"]
fn the_last_row_past_2_to_the_32_zeros_is_uniform() {
    const SHAPE: [usize; 2] = [524_289, 8192];
    let (stream, device) = own_stream();
    let zeros = stream.alloc_zeros::<half::bf16>(SHAPE[0] * SHAPE[1]).unwrap();
    let mut y = device.empty(DType::Bf16, &SHAPE).unwrap();
    Softmax::new().forward(&device, &device.borrow(&zeros, &SHAPE).unwrap(), &mut y).unwrap();
    let last_row = y.slice(y.elements() - SHAPE[1]..y.elements()).unwrap();
    assert!(device.download(&last_row).unwrap().values().all(|y| y == 1.0 / 8192.0));
}

#[test]
#[ignore = "needs a GPU with 30 GiB"]
fn each_of_bests_ways_is_right_past_2_to_the_32_elements() {
    let device = Device::cuda(0).unwrap();
    for (variant, columns) in [("forward", 3), ("backward", 50_257), ("forward", 4_000_001)] {
        let case = Case::new(variant, DType::Bf16, &[(1 << 32) / columns + 2, columns]);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}
