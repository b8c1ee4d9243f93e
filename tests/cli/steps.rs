//! What lets a step's file be read by itself.

use kernel_days::device::KernelFile;

/// Each step of each day, with its text.
fn steps() -> Vec<(KernelFile, String)> {
    let files = ::gallery::DAYS.iter().flat_map(|day| day.ladder()).map(|it| it.file().unwrap());
    let steps: Vec<_> = files.map(|file| (file, file.plain_text().unwrap())).collect();
    assert!(!steps.is_empty());
    steps
}

/// The files that `text` includes, by their paths below `kernels/`.
fn includes(text: &str, day: &str) -> Vec<String> {
    let names = text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next());
    names.map(|name| name.strip_prefix("../").map_or(format!("{day}/{name}"), Into::into)).collect()
}

#[test]
fn every_step_holds_a_kernel() {
    for (file, text) in steps() {
        assert!(text.lines().any(|line| line.starts_with("__global__")), "{file}");
    }
}

#[test]
fn a_step_includes_only_headers() {
    for (file, text) in steps() {
        for path in includes(&text, file.folder.name) {
            assert!(path.ends_with(".cuh"), "{file} includes {path}");
        }
    }
}

#[test]
fn no_header_includes_a_step_of_its_own_day() {
    for day in ::gallery::DAYS {
        let is_own = |path: &str| path.starts_with(day.name);
        let code = day.folder.code();
        for (header, text) in code.iter().filter(|it| is_own(it.0) && it.0.ends_with(".cuh")) {
            for path in includes(text, day.name) {
                assert!(path.ends_with(".cuh") || !is_own(&path), "{header} includes {path}");
            }
        }
    }
}

/// A mechanism is written out in the step that teaches it, and later steps include a copy.
#[test]
fn a_header_that_repeats_a_step_has_only_that_steps_code() {
    let code = |path: &str| {
        let text = std::fs::read_to_string(crate::checkout().join("kernels").join(path)).unwrap();
        let lines = text.lines().flat_map(|line| line.split("//").next()).map(str::trim);
        lines
            .filter(|it| !it.is_empty() && !it.starts_with('#'))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    for (header, step) in [
        ("day63/channels_last.cuh", "day63/12_channels_last.cu"),
        ("day63/silu.cuh", "day63/13_silu.cu"),
        ("day71/textbook.cuh", "day71/01_loss_matrix.cu"),
        ("day72/options.cuh", "day72/05_options.cu"),
        ("day75/warp_products.cuh", "day75/03_tensor_cores.cu"),
        ("day75/causal.cuh", "day75/04_causal_tiles.cu"),
        ("day75/group_products.cuh", "day75/05_warp_groups.cu"),
    ] {
        let mut rest = code(step).into_iter();
        let stray = code(header).into_iter().find(|line| !rest.any(|it| it == *line));
        assert_eq!(stray, None, "{header} has drifted from {step}");
    }
}
