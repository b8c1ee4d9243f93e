//! Every broken kernel is caught with the right diagnosis, and its twin passes.

use std::fs;

use kernel_days::{Device, Error, Fault};

use crate::{
    simulator, simulator_where,
    specimens::{self, Specimen},
};

fn fault(specimen: &Specimen, device: &Device) -> Fault {
    match specimen.run(device, true) {
        Err(Error::Fault(fault)) => fault,
        other => panic!("{} gave {other:?}", specimen.name),
    }
}

#[test]
fn a_report_names_the_kernel_the_threads_the_element_and_the_lines() {
    let device = simulator();
    for specimen in specimens::all() {
        let fault = fault(&specimen, &device);
        let (report, path) =
            (fault.to_string(), format!("tests/simulator/kernels/{}", specimen.file));
        assert_eq!(fault.kind(), specimen.kind, "{report}");
        assert!(report.contains(&format!(" in {}<true>: thread ", specimen.name)), "{report}");
        assert!(report.contains(specimen.says), "{report}");
        for (line, number) in fs::read_to_string(&path).unwrap().lines().zip(1..) {
            let is_marked = line.ends_with(&format!("// {}", specimen.name));
            assert!(
                !is_marked || report.contains(&format!("{path}:{number}: {}", line.trim())),
                "{report}"
            );
        }
    }
}

#[test]
fn the_twins_pass_and_the_diagnoses_hold_in_any_order() {
    for seed in [None, Some(1), Some(2), Some(3)] {
        let device = simulator_where(|settings| settings.schedule_seed = seed);
        for specimen in specimens::all() {
            let answer = specimen.run(&device, false).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(answer, specimen.answer, "{} with seed {seed:?}", specimen.name);
            if specimen.file != "progress.cu" {
                assert_eq!(
                    fault(&specimen, &device).kind(),
                    specimen.kind,
                    "{} with seed {seed:?}",
                    specimen.name
                );
            }
        }
    }
}
