//! The test that the days' ladders share.

use course::{BEST, Day};
use kernel_days::Device;

/// No step fails an awkward case, and `best` takes them all. Every step that the GPU can run must
/// pass more than `too_few`, so that none gets by on skipping.
pub fn assert_ladder_holds(day: &Day, too_few: usize) {
    let device = Device::from_env().unwrap();
    for step in day.steps().filter(|step| step.needs.iter().all(|&it| device.gpu().has(it))) {
        let mut passes = 0;
        for case in if *step == BEST { day.awkward_cases() } else { day.awkward_cases_in_turn(0) } {
            let verdict = day.check(&device, step, &case).unwrap();
            let is_fine = verdict.passed() || !verdict.failed() && *step != BEST;
            assert!(is_fine, "{} on {case}: {verdict:?}", step.name);
            passes += usize::from(verdict.passed());
        }
        assert!(passes > too_few, "{} was hardly tried", step.name);
    }
}
