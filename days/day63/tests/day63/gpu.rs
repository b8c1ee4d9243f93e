//! What only a card can show. Run with `cargo test -p day63 -- --ignored`.

use cudarc::driver::CudaContext;
use day63::{DAY, GroupNorm};
use kernel_days::{
    DType, Device,
    course::{BEST, Case},
};

#[test]
#[ignore = "needs a GPU"]
fn it_runs_on_the_callers_own_stream_and_buffers_and_repeats_its_bits() {
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    let device = Device::from_stream(stream.clone()).unwrap();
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
    assert!((0..100).all(|_| run() == first));
    assert_eq!(stream.clone_dtoh(&x).unwrap(), values);
}

#[test]
#[ignore = "needs a GPU with 40 GiB"]
fn best_is_right_past_2_to_the_32_elements() {
    let device = Device::cuda(0).unwrap();
    // Groups on chip; groups too large for that; more groups than a grid has blocks.
    for shape in [[3300, 320, 64, 64], [3, 128, 3400, 3400], [(1 << 26) + 1, 64, 1, 1]] {
        let verdict =
            DAY.check(&device, &BEST, &Case::new("forward", DType::Bf16, &shape)).unwrap();
        assert!(verdict.passed(), "{shape:?}: {verdict:?}");
    }
}
