//! What only a GPU can show. Run with `cargo test -p day71 -- --ignored`.

use course::{BEST, Case, IGNORED_ROWS};
use day71::{DAY, Jsd};
use kernel_days::{DType, Device};
use test_support::{REPEATS, own_stream};

#[test]
#[ignore = "needs a GPU"]
fn it_runs_on_the_callers_own_stream_and_buffers_and_repeats_its_bits() {
    let (stream, device) = own_stream();
    let (of_logs, of_logits) = (Jsd::new(0.5), Jsd::new(0.5).logits(2.0));
    // With a tree of two levels, in a cluster, and in three passes.
    for (jsd, shape) in
        [(of_logs, [20_000, 101]), (of_logits, [30, 131_072]), (of_logits, [2, 1_500_001])]
    {
        let waves = |phase: f32| {
            (0..shape[0] * shape[1]).map(|index| (index as f32 + phase).sin()).collect::<Vec<_>>()
        };
        let [student, teacher] = [0.0, 1.0].map(|phase| stream.clone_htod(&waves(phase)).unwrap());
        let run = || {
            let mut loss = stream.alloc_zeros::<f32>(1).unwrap();
            let mut dstudent = stream.alloc_zeros::<f32>(student.len()).unwrap();
            jsd.loss_and_gradient(
                &device,
                &device.borrow(&student, &shape).unwrap(),
                &device.borrow(&teacher, &shape).unwrap(),
                &mut device.borrow_mut(&mut loss, &[]).unwrap(),
                &mut device.borrow_mut(&mut dstudent, &shape).unwrap(),
            )
            .unwrap();
            [loss, dstudent].map(|buffer| stream.clone_dtoh(&buffer).unwrap())
        };
        let first = run();
        assert!(first[0][0] > 0.01, "{shape:?}");
        assert!((0..REPEATS).all(|_| run() == first));
        assert_eq!(stream.clone_dtoh(&student).unwrap(), waves(0.0));
    }
}

#[test]
#[ignore = "needs a GPU with 30 GiB"]
fn each_of_bests_ways_is_right_past_2_to_the_32_elements() {
    let device = Device::cuda(0).unwrap();
    for (flags, columns) in [("", 1001), ("--from-logits", 50_257), ("--from-logits", 4_000_001)] {
        let case = Case::new("loss-grad", DType::Bf16, &[(1 << 32) / columns + 2, columns]);
        let verdict = DAY.check(&device, &BEST, &case.flags(flags).with(IGNORED_ROWS)).unwrap();
        assert!(verdict.passed(), "{columns}: {verdict:?}");
    }
}
