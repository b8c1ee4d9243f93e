//! `gallery doctor`: what this machine has, and how to get what it lacks.

use crate::{
    Error, Result,
    cli::{Outcome, say},
    device::{
        cache,
        cuda::{self, Nvrtc, libraries::CUBLAS},
        sim::Compiler,
    },
};

pub(super) fn run() -> Result<Outcome> {
    let driver = show("driver", cuda::driver_name());
    let card = show(
        "card",
        if driver { card() } else { Err(Error::Setup("none can be seen without a driver".into())) },
    );
    let nvrtc = show(
        "NVRTC",
        Nvrtc::get().map(|nvrtc| format!("{}, from {}", nvrtc.version, nvrtc.path.display())),
    );
    show("cuBLAS", CUBLAS.load().map(|(_, path)| path.display().to_string()));
    let compiler = show("C++ compiler", Compiler::find(None).map(|compiler| compiler.version));
    say!("\nCompiled kernels are kept in {}", cache::folder().display());
    let summary = match (card && nvrtc, compiler) {
        (true, true) => "Kernels run on the GPU and on the simulator.",
        (true, false) => {
            "Kernels run on the GPU. Counts and `check` need the simulator, and so a C++ compiler."
        }
        (false, true) => {
            "Kernels run on the simulator. Timing them needs a driver, a card and NVRTC."
        }
        (false, false) => {
            return Err(Error::Setup(
                "no kernel can run here: a C++ compiler is the least it takes".into(),
            ));
        }
    };
    say!("{summary}");
    Ok(Outcome::Passed)
}

/// Prints a finding, and gives whether it is good.
fn show(what: &str, finding: Result<String>) -> bool {
    match &finding {
        Ok(found) => say!("ok       {what:13} {found}"),
        Err(remedy) => say!("missing  {what:13} {remedy}"),
    }
    finding.is_ok()
}

fn card() -> Result<String> {
    let card = cuda::describe(cuda::open_stream(0)?.context())?;
    Ok(format!(
        "{}, {}, {} multiprocessors, {} KiB of shared memory a block, clusters of up to {}",
        card.name,
        card.architecture(),
        card.multiprocessors,
        card.shared_bytes >> 10,
        card.cluster_blocks
    ))
}
