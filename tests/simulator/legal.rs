//! What CUDA allows is accepted. `KERNEL_DAYS_DEVICE=cuda` runs all but the last of these on a GPU.

use kernel_days::{COMMON, DType, Device, args};

use crate::{simulator, upload, values, with_kernels};

/// `out` after one cluster of `blocks` blocks of 64 threads.
fn run_on(device: &Device, name: &str, blocks: usize, n: i32) -> Vec<f64> {
    let mut out = upload(device, DType::F32, [0.0; 64]);
    let launch = COMMON.file("legal.cu").kernel(name).on(blocks, 64).cluster(blocks);
    device.launch(&launch, args![&mut out, n]).unwrap();
    values(device, &out)
}

fn run(name: &str, blocks: usize, n: i32) -> Vec<f64> {
    run_on(&with_kernels(Device::from_env().unwrap()), name, blocks, n)
}

#[test]
fn barriers_shuffles_and_votes_do_not_wait_for_threads_that_have_returned() {
    let out = run("barriers", 1, 40);
    assert_eq!([out[0], out[39], out[40]], [14_062.0, 14_025.0, 0.0]);
    let out = run("votes", 1, 40);
    assert_eq!([out[0], out[39], out[40]], [13_200.0, 10_832.0, 0.0]);
    let out = run("cluster_barriers", 4, 40);
    assert_eq!([out[0], out[1], out[39], out[40]], [0.0, 7.0, 7.0, 0.0]);
}

#[test]
fn sizes_that_are_left_out_are_one() {
    assert_eq!(run("sizes", 1, 0)[..5], [111.0, 411.0, 451.0, 6411.0, 111.0]);
}

#[test]
fn reductions_can_follow_each_other() {
    assert_eq!(run("repeated_merges<1>", 1, 0), [384.0 + 192.0 + 30.0; 64]);
    assert_eq!(run("repeated_merges<2>", 2, 0), [384.0 + 384.0 + 30.0; 64]);
}

#[test]
fn a_value_from_a_lane_that_has_left_spoils_what_is_made_of_it() {
    let device = simulator();
    for name in ["largest_by_fmaxf", "largest<int>", "smallest<int>", "smallest<double>"] {
        assert_eq!(run_on(&device, name, 1, 32)[0], 1.0, "{name}");
        let spoiled = run_on(&device, name, 1, 31)[0];
        assert!(spoiled.is_nan() || spoiled > 2e9, "{name} gives {spoiled}");
    }
}
