//! Launches that must be refused before any thread runs.

use kernel_days::{
    COMMON, DType, Device, Error, FaultKind, Result, args,
    device::{Arg, Gpu, Kernel},
};

use crate::{ramp, simulator, simulator_where, with_kernels};

fn gather() -> Kernel {
    COMMON.file("patterns.cu").kernel("gather<float>")
}

#[track_caller]
fn assert_refused(result: Result<()>, kind: FaultKind, words: &str) {
    match result {
        Err(Error::Fault(fault)) => {
            assert!(fault.kind() == kind && fault.to_string().contains(words), "{fault}")
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn what_a_gpu_would_refuse_is_refused_with_the_reason() {
    let device = with_kernels(Device::from_env().unwrap());
    let (input, mut out) = (ramp(&device, 64), ramp(&device, 64));
    for (launch, words) in [
        (gather().on(1, 2048), "a block has 2048 threads"),
        (gather().on(1, [1, 1, 128]), "its z may be at most 64"),
        (gather().on(0, 32), "the grid is [0, 1, 1]"),
        (gather().on([1, 65536], 32), "y and z 1 to 65535"),
        (gather().on(1, 32).shared_bytes(228 << 10), "233472 bytes of shared memory"),
        (gather().on(32, 2).cluster(32), "a cluster has 32 blocks"),
    ] {
        assert_refused(
            device.launch(&launch, args![&input, &mut out, 1, 0]),
            FaultKind::Launch,
            words,
        );
    }
    device.launch(&gather().on(2, 32), args![&input, &mut out, 1, 0]).unwrap();
}

#[test]
fn clusters_must_divide_the_grid_and_exist_on_the_gpu() {
    let old = simulator_where(|settings| settings.gpu = Gpu::generations().remove(0));
    for (device, blocks, words) in
        [(simulator(), 3, "3 blocks do not divide"), (old, 2, "the T4 takes 1 to 1")]
    {
        let (input, mut out) = (ramp(&device, 64), ramp(&device, 64));
        let result =
            device.launch(&gather().on(blocks, 8).cluster(2), args![&input, &mut out, 1, 0]);
        assert_refused(result, FaultKind::Launch, words);
    }
}

#[test]
fn arguments_must_match_the_parameters() {
    let (device, launch) = (simulator(), gather().on(1, 32));
    let (input, mut out) = (ramp(&device, 32), ramp(&device, 32));
    let mut halves = device.empty(DType::Bf16, &[64]).unwrap();
    let refused = |args: &[Arg], words| {
        assert_refused(device.launch(&launch, args), FaultKind::Arguments, words)
    };
    refused(
        args![&input, &mut halves, 1, 0],
        "`out` is a pointer to float, and the host passes a tensor of bf16",
    );
    refused(
        args![&input, &input, 1],
        "takes 4 parameters (in, out, stride, offset), and the host passes 3",
    );
    refused(
        args![&input, &input, 1i64, 0],
        "`stride` is a 32-bit integer, and the host passes an i64",
    );
    refused(
        args![&input, &input, 1, 0.0],
        "`offset` is a 32-bit integer, and the host passes an f32",
    );
    refused(args![&input, 1, &input, 0], "`out` is a pointer to float, and the host passes an i32");
    device.launch(&launch, args![&input, &mut out, 1, 0]).unwrap();
}

#[test]
fn a_struct_takes_an_argument_for_each_field() {
    let device = with_kernels(Device::from_env().unwrap());
    let (a, b, mut out) = (ramp(&device, 32), ramp(&device, 32), ramp(&device, 32));
    let launch = COMMON.file("patterns.cu").kernel("blend").on(1, 32);
    device.launch(&launch, args![&a, &b, 2.0, &mut out, 1]).unwrap();
    let wanted = (0..32).map(|index| f64::from(3 * index + 1));
    assert!(device.download(&out).unwrap().values().eq(wanted));
    assert_refused(
        device.launch(&launch, args![&a, &b, 2.0, &mut out]),
        FaultKind::Arguments,
        "passes",
    );
}

#[test]
fn a_structs_fields_are_checked_and_so_are_its_gaps() {
    let device = simulator();
    let (a, mut out) = (ramp(&device, 32), ramp(&device, 32));
    let launch = |name| COMMON.file("patterns.cu").kernel(name).on(1, 32);
    let wrong_type = device.launch(&launch("blend"), args![&a, &a, 2, &mut out, 1]);
    assert_refused(wrong_type, FaultKind::Arguments, "`pair.factor` is a float");
    let gap = device.launch(&launch("blend_with_gap"), args![&a, &a, 2.0, 1, &mut out]);
    assert_refused(gap, FaultKind::Arguments, "leaves a gap before `shift`");
}

#[test]
fn a_cooperative_launch_runs_whole_or_not_at_all() {
    let device = with_kernels(Device::from_env().unwrap());
    let (input, mut out) = (ramp(&device, 1 << 20), ramp(&device, 1 << 20));
    let mut launch = |blocks: usize| {
        device.launch(&gather().on(blocks, 1024).cooperative(), args![&input, &mut out, 1, 0])
    };
    assert!(matches!(launch(1024), Err(Error::Unsupported(reason)) if reason.contains("at once")));
    launch(4).unwrap();
}

#[test]
fn an_sm_holds_as_many_threads_and_blocks_as_on_the_named_gpu() {
    for (name, threads, most) in [("T4", 512, 2), ("T4", 32, 16), ("RTX 4090", 512, 3)] {
        let mut gpu = Gpu::all().into_iter().find(|gpu| gpu.name == name).unwrap();
        gpu.sms = 1;
        let device = simulator_where(|settings| settings.gpu = gpu);
        let (input, mut out) = (ramp(&device, 2048), ramp(&device, 2048));
        let mut launch = |blocks: usize| {
            let launch = gather().on(blocks, threads).cooperative();
            device.launch(&launch, args![&input, &mut out, 1, 0])
        };
        launch(most).unwrap();
        assert!(matches!(launch(most + 1), Err(Error::Unsupported(_))), "{name}");
    }
}

#[test]
fn scratch_tensors_that_are_alive_together_are_apart_and_can_be_filled() {
    let device = Device::from_env().unwrap();
    for size in [8, 4000, 16] {
        let [mut a, mut b] =
            [DType::F32, DType::I32].map(|it| device.scratch(it, &[size]).unwrap());
        device.fill(&mut a, 0.5).unwrap();
        device.fill(&mut b, 7.0).unwrap();
        assert!(device.download(&a).unwrap().values().eq(vec![0.5; size]));
        assert!(device.download(&b).unwrap().values().eq(vec![7.0; size]));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_lends_the_same_scratch_memory_again() {
    let device = Device::cuda(0).unwrap();
    let address = |size| device.scratch(DType::F32, &[size]).unwrap().address();
    let first = address(1000);
    let _in_the_way = device.empty(DType::F32, &[1000]).unwrap();
    assert_eq!(address(10), first);
}

#[test]
fn a_missing_argument_is_refused_on_either_device() {
    let device = with_kernels(Device::from_env().unwrap());
    let (input, mut out) = (ramp(&device, 32), ramp(&device, 32));
    let result = device.launch(&gather().on(1, 32), args![&input, &mut out, 1]);
    assert_refused(result, FaultKind::Arguments, "the host passes");
}

#[test]
fn a_read_only_view_is_no_output() {
    let device = simulator();
    let input = ramp(&device, 32);
    let result =
        device.launch(&gather().on(1, 32), args![&input, &mut input.slice(0..32).unwrap(), 1, 0]);
    assert!(result.unwrap_err().to_string().contains("read-only"));
}

#[test]
fn a_job_past_the_limit_is_refused_with_the_way_to_raise_it() {
    let device = simulator_where(|settings| settings.limit = 1000);
    let too_many_elements = device.empty(DType::F32, &[1 << 40]).unwrap_err().to_string();
    assert!(too_many_elements.contains("limit is 1000"), "{too_many_elements}");
    let (input, mut out) = (ramp(&device, 1000), ramp(&device, 1000));
    let too_many_threads = device.launch(&gather().on(2, 512), args![&input, &mut out, 1, 0]);
    assert!(too_many_threads.unwrap_err().to_string().contains("KERNEL_DAYS_SIM_LIMIT=1024"));
}
