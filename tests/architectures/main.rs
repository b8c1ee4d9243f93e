//! What a GPU of each kind would be asked to run is right, and compiles properly for that GPU.

mod sass;

use std::thread;

use course::{BEST, Case, Day};
use itertools::Itertools;
use kernel_days::{
    DType, Error,
    cuda::Nvrtc,
    device::{Feature, Gpu, Kernel, Source},
};
use test_support::{simulator_of, upload};

#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn every_day() {
    for day in gallery::DAYS {
        assert_compiles_for_every_gpu(|gpu, turn| kernels_of(day, gpu, turn));
    }
}

#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn what_only_the_api_launches() {
    assert_compiles_for_every_gpu(|gpu, _| of_the_api_alone(gpu));
}

/// No awkward case of day 63 is this large, and it is here that a cache hint has been miscompiled.
#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn groups_that_take_every_sm() {
    assert_compiles_for_every_gpu(|gpu, _| {
        let device = simulator_of(gpu.clone());
        let case = Case::new("backward", DType::Bf16, &[1, 4, 256, 256]).flags("--groups 1");
        for step in [day63::DAY.step("13_silu").unwrap(), &BEST] {
            assert!(day63::DAY.check(&device, step, &case).unwrap().passed(), "{}", gpu.name);
        }
        let kernels = device.as_simulator().unwrap().kernels();
        for name in ["whole_card<Backward", "resident<Backward"] {
            assert!(format!("{kernels:?}").contains(name), "{name} on the {}", gpu.name);
        }
        kernels
    });
}

/// Nor has one of day 75's so many keys, or so many tiles of queries in a group.
#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn sums_in_runs() {
    assert_compiles_for_every_gpu(|gpu, _| {
        let device = simulator_of(gpu.clone());
        for case in [
            Case::new("forward", DType::F16, &[1, 1, 1, 17, 16_385, 8]),
            Case::new("backward", DType::F16, &[1, 257, 1, 1, 2, 8]),
        ] {
            assert!(day75::DAY.check(&device, &BEST, &case).unwrap().passed(), "{}", gpu.name);
        }
        let kernels = device.as_simulator().unwrap().kernels();
        for name in ["add_run<", "add_run_of_gradient<"] {
            assert_eq!(format!("{kernels:?}").contains(name), gpu.has(Feature::TensorCores));
        }
        kernels
    });
}

#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn a_kernel_whose_cache_hint_is_miscompiled_does_without() {
    let (gpu, shape) = (Gpu::h100(), [95, 128, 11, 240]);
    let case = Case::new("backward", DType::F32, &shape).flags("--layout nhwc --groups 1");
    let requests = day63::DAY.rehearse(&gpu, &BEST, &case).unwrap().unwrap();
    let mut kernels = requests.into_iter().flat_map(|it| it.kernel);
    let resident = kernels.find(|it| it.name.starts_with("resident<Backward")).unwrap();
    assert!(checked_sass(&resident, &gpu).contains("LDGSTS"));
}

#[test]
#[ignore = "needs NVRTC"]
fn other_kernels_get_the_hint_where_it_can_be_checked() {
    let file = tempfile::NamedTempFile::with_suffix(".cu").unwrap();
    std::fs::write(&file, "__global__ void hinted(int* on) { *on = KERNEL_DAYS_CACHE_HINT; }")
        .unwrap();
    let source = Source::read(file.path(), &kernel_days::COMMON).unwrap();
    let has_hint =
        |name| Nvrtc::get().unwrap().compile(&source, "hinted", &Gpu::named(name).unwrap()).is_ok();
    assert_eq!([has_hint("H100"), has_hint("A100")], [true, false]);
}

/// GPUs with the same features take the same paths, so only the first of each kind is simulated.
/// The others compile every kernel with an asynchronous copy, and an eighth of the rest.
fn assert_compiles_for_every_gpu(kernels_for: impl Fn(&Gpu, usize) -> Vec<Kernel> + Sync) {
    const FEATURES: [Feature; 3] = [Feature::Clusters, Feature::TensorCores, Feature::WarpGroups];
    let kind = |gpu: &Gpu| FEATURES.map(|feature| gpu.has(feature));
    // The oldest NVRTC is there to find C++ that it lacks, and the H100 takes every step.
    let is_oldest = Nvrtc::get().unwrap().version.to_string().starts_with("12.0");
    let gpus = &if is_oldest { vec![Gpu::named("H100").unwrap()] } else { Gpu::all().to_vec() };
    let kernels_for = &kernels_for;
    thread::scope(|scope| {
        for (turn, first) in gpus.iter().unique_by(|gpu| kind(gpu)).enumerate() {
            scope.spawn(move || {
                let others = gpus.iter().filter(|&gpu| kind(gpu) == kind(first) && gpu != first);
                for (index, kernel) in kernels_for(first, turn).iter().enumerate() {
                    if checked_sass(kernel, first).contains("LDGSTS") || index % 8 == 0 {
                        others.clone().for_each(|gpu| drop(checked_sass(kernel, gpu)));
                    }
                }
            });
        }
    });
}

/// The simulator, given the GPU's limits, shows which instantiations the host code picks: for
/// `best` on every awkward case, and for each step on the last that it takes.
fn kernels_of(day: &Day, gpu: &Gpu, turn: usize) -> Vec<Kernel> {
    let device = simulator_of(gpu.clone());
    for step in day.steps() {
        let passes = |case: &Case| {
            let verdict = day.check(&device, step, case).unwrap();
            assert!(!verdict.failed(), "{} on {case} on the {}: {verdict:?}", step.name, gpu.name);
            verdict.passed()
        };
        let cases = day.awkward_cases_in_turn(turn);
        let runs =
            if *step == BEST { cases.iter().all(passes) } else { cases.iter().rev().any(passes) };
        assert_eq!(runs, step.needs.iter().all(|&feature| gpu.has(feature)), "{}", step.name);
    }
    device.as_simulator().unwrap().kernels()
}

/// No case of day 71 has a backward pass of its own, and no case has a `dloss` to widen.
fn of_the_api_alone(gpu: &Gpu) -> Vec<Kernel> {
    let device = simulator_of(gpu.clone());
    let mut dstudent = upload(&device, DType::Bf16, &[2], &[1.0; 2]);
    day71::Jsd::backward(&device, &upload(&device, DType::F16, &[], &[2.0]), &mut dstudent)
        .unwrap();
    device.as_simulator().unwrap().kernels()
}

/// Its machine code for this GPU, if that has descriptors to look at.
fn checked_sass(kernel: &Kernel, gpu: &Gpu) -> String {
    let source = Source::embedded(kernel.file).unwrap();
    let cubin =
        match Nvrtc::get().unwrap().compile(&source, &kernel.name, gpu).map(|cubin| cubin.code) {
            Ok(cubin) => cubin,
            // Only Blackwell is newer than some versions of NVRTC 12.
            Err(Error::Setup(reason)) if reason.starts_with("NVRTC 12.") => {
                assert!(reason.contains("(sm_100)") || reason.contains("(sm_120)"), "{reason}");
                return String::new();
            }
            Err(error) => panic!("{}: {error}", gpu.name),
        };
    assert!(cubin.starts_with(b"\x7fELF"), "{kernel:?}");
    // Descriptors came with sm_80, as these did.
    if !gpu.has(Feature::TensorCores) {
        return String::new();
    }
    let sass = sass::disassemble(&cubin);
    if let Some(instruction) = sass::use_of_unset_descriptor(&sass) {
        panic!("on the {}, {kernel:?} never sets the descriptor of {instruction}", gpu.name);
    }
    sass
}
