//! What only a GPU can show. Run with `cargo test -p day63 -- --ignored`.

use course::{BEST, Case};
use day63::{DAY, Gradients, GroupNorm};
use kernel_days::{DType, Device, HostTensor};
use test_support::{REPEATS, own_stream};

#[test]
#[ignore = "needs a GPU"]
fn it_runs_on_the_callers_own_stream_and_buffers_and_repeats_its_bits() {
    let (stream, device) = own_stream();
    let shape = [2, 64, 100, 100];
    let values: Vec<f32> =
        (0..shape.iter().product()).map(|index: usize| (index as f32).sin()).collect();
    let x = stream.clone_htod(&values).unwrap();
    let run = || {
        let [mut y, mut mean, mut rstd] =
            [values.len(), 8, 8].map(|count| stream.alloc_zeros::<f32>(count).unwrap());
        GroupNorm::new(4)
            .forward(
                &device,
                &device.borrow(&x, &shape).unwrap(),
                &mut device.borrow_mut(&mut y, &shape).unwrap(),
                &mut device.borrow_mut(&mut mean, &[2, 4]).unwrap(),
                &mut device.borrow_mut(&mut rstd, &[2, 4]).unwrap(),
            )
            .unwrap();
        stream.clone_dtoh(&y).unwrap()
    };
    let first = run();
    // A sine has mean 0 and variance 1/2.
    assert!(first.iter().zip(&values).all(|(y, x)| (y - x * 2f32.sqrt()).abs() < 1e-3));
    assert!((0..REPEATS).all(|_| run() == first));
    assert_eq!(stream.clone_dtoh(&x).unwrap(), values);
}

#[test]
#[ignore = "needs a GPU"]
fn gradients_repeat_their_bits_under_every_schedule() {
    let device = Device::cuda(0).unwrap();
    let waves = |shape: &[usize], pace: f32| {
        let values = (0..shape.iter().product()).map(|index: usize| (pace * index as f32).sin());
        let tensor = HostTensor::new(DType::F32, shape, &values.collect::<Vec<_>>()).unwrap();
        device.upload(&tensor).unwrap()
    };
    // On an H100: in clusters, on the whole GPU, and split; and huge groups with channels first.
    for shape in [[8, 1024, 40], [2, 40_000, 40], [1, 200_000, 40], [1, 40, 200_000]] {
        let (x, dy, weight) = (waves(&shape, 1.0), waves(&shape, 0.3), waves(&[40], 0.7));
        let norm = GroupNorm::new(4).weight(&weight);
        let norm = if shape[2] == 40 { norm.channels_last().silu() } else { norm };
        let empty = |shape: &[usize]| device.empty(DType::F32, shape).unwrap();
        let run = || {
            let [mut y, mut dx] = [(); 2].map(|()| empty(&shape));
            let [mut mean, mut rstd] = [(); 2].map(|()| empty(&[shape[0], 4]));
            let [mut dweight, mut dbias] = [(); 2].map(|()| empty(&[40]));
            norm.forward(&device, &x, &mut y, &mut mean, &mut rstd).unwrap();
            let gradients = Gradients::new(&mut dx).weight(&mut dweight).bias(&mut dbias);
            norm.backward(&device, &x, &mean, &rstd, &dy, gradients).unwrap();
            [y, dx, dweight, dbias].map(|tensor| device.download(&tensor).unwrap())
        };
        let first = run();
        assert!(first.iter().all(|tensor| tensor.values().all(f64::is_finite)));
        assert!((0..REPEATS).all(|_| run() == first), "{shape:?}");
    }
}

#[test]
#[ignore = "needs a GPU with 40 GiB"]
fn best_is_right_past_2_to_the_32_elements() {
    let device = Device::cuda(0).unwrap();
    let forward = |shape: &[usize]| Case::new("forward", DType::Bf16, shape);
    // Groups in a block; on the whole GPU; split; more groups than a grid has blocks.
    for case in [
        forward(&[3300, 320, 64, 64]),
        forward(&[33, 128, 1024, 1024]),
        forward(&[17, 64, 2001, 2001]).form("--layout nhwc --silu"),
        forward(&[(1 << 26) + 1, 64, 1, 1]),
        Case::new("backward", DType::Bf16, &[260, 4096, 64, 64]).flags("--groups 1024"),
    ] {
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}
