//! `gallery doctor`: what this machine has, and how to get what it lacks.

use course::{cli::Outcome, say};
use kernel_days::{
    Error, Result,
    cuda::{self, Nvrtc, libraries::CUBLAS},
    device::{Gpu, cache},
};
use sim::Compiler;

pub(super) fn run() -> Result<Outcome> {
    let driver = show("driver", cuda::driver_name());
    let gpu = match driver {
        true => cuda::open_stream(0).and_then(|stream| cuda::describe(stream.context())),
        false => Err(Error::Setup("none can be seen without a driver".into())),
    };
    let nvrtc = gpu.as_ref().map_or_else(|_| Nvrtc::get(), Nvrtc::for_real);
    let gpu = show("GPU", gpu.map(|gpu| in_words(&gpu)));
    let nvrtc =
        show("NVRTC", nvrtc.map(|it| format!("{}, from {}", it.version, it.path.display())));
    show("cuBLAS", CUBLAS.load().map(|(_, path)| path.display().to_string()));
    let compiler = show("C++ compiler", Compiler::find(None).map(|compiler| compiler.version));
    show("cache", cache::writable_folder().map(|folder| folder.display().to_string()));
    let summary = match (gpu && nvrtc, compiler) {
        (true, true) => "Kernels run on the GPU and on the simulator.",
        (true, false) => {
            "Kernels run on the GPU. Counts and `check` need the simulator, and so a C++ compiler."
        }
        (false, true) => {
            "Kernels run on the simulator. Timing them needs a driver, a GPU and NVRTC."
        }
        (false, false) => {
            return Err(Error::Setup(
                "no kernel can run here: a C++ compiler is the least it takes".into(),
            ));
        }
    };
    say!("\n{summary}");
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

fn in_words(gpu: &Gpu) -> String {
    format!(
        "{}, {}, {} SMs of {} threads, {} KiB of shared memory a block, \
         clusters of up to {}",
        gpu.name,
        gpu.architecture(),
        gpu.sms,
        gpu.threads_per_sm,
        gpu.shared_bytes >> 10,
        gpu.cluster_blocks
    )
}
