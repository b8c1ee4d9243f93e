//! What only a GPU can show. Run with `cargo test -p day73 -- --ignored`.

use course::BEST;
use day73::DAY;
use half::bf16;
use kernel_days::Device;
use test_support::{REPEATS, own_stream};

use crate::matmul;

#[test]
#[ignore = "needs a GPU"]
fn it_runs_on_the_callers_own_stream_and_buffers_and_repeats_its_bits() {
    const SIZE: usize = 3000;
    let (stream, device) = own_stream();
    let numbers: Vec<_> = (0..SIZE * SIZE).map(|it| bf16::from_f32((it as f32).sin())).collect();
    let a = stream.clone_htod(&numbers).unwrap();
    let run = || {
        let mut c = stream.alloc_zeros::<f32>(SIZE * SIZE).unwrap();
        let a = device.borrow(&a, &[SIZE; 2]).unwrap();
        day73::matmul(&device, &a, &a, &mut device.borrow_mut(&mut c, &[SIZE; 2]).unwrap())
            .unwrap();
        stream.clone_dtoh(&c).unwrap()
    };
    let first = run();
    // The mean of a sine's square is a half.
    assert!((first[0] - SIZE as f32 / 2.0).abs() < 2.0, "{}", first[0]);
    assert!((0..REPEATS).all(|_| run() == first));
}

#[test]
#[ignore = "needs a GPU with 20 GiB"]
fn best_is_right_past_2_to_the_32_elements() {
    let device = Device::cuda(0).unwrap();
    for shape in [[66_000, 66_000, 64], [1_100_000, 8, 4096], [130, 9, 34_000_000]] {
        let verdict = DAY.check(&device, &BEST, &matmul(shape)).unwrap();
        assert!(verdict.passed(), "{shape:?}: {verdict:?}");
    }
}
