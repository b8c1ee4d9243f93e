//! The command lines of the days and of the gallery.

pub(crate) mod day;
pub(crate) mod gallery;

use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    Device, Error, Result, console,
    device::{DeviceChoice, sim::Settings},
};

/// Prints a line of results to the standard output. [`exit_code`] tells of a failure.
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        $crate::console::remember(writeln!(std::io::stdout(), $($text)*));
    }};
}
pub(crate) use say;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    fn unless(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Passed }
    }
}

/// 0: all is well. 1: a kernel failed its check. 2: bad input, usage or set-up.
pub(crate) fn exit_code(result: Result<Outcome>) -> ExitCode {
    let printed = console::finish();
    for error in result.as_ref().err().into_iter().chain(printed.as_ref().err()) {
        tell!("error: {error}");
    }
    match printed.and(result) {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) | Err(Error::Fault(_) | Error::Compile(_) | Error::Check(_)) => {
            ExitCode::from(1)
        }
        Err(_) => ExitCode::from(2),
    }
}

/// Prints what clap gives in place of a command: help, the version, or a mistake in usage.
fn usage(message: &clap::Error) -> ExitCode {
    let printed = message.print();
    if message.use_stderr() {
        return ExitCode::from(2);
    }
    console::remember(printed);
    exit_code(Ok(Outcome::Passed))
}

#[derive(clap::Args)]
struct DeviceOptions {
    /// Where to run: auto, cuda, cuda:N or sim
    #[arg(long, env = DeviceChoice::VARIABLE, default_value = "auto")]
    device: DeviceChoice,
    /// Shuffle the order in which the simulator runs blocks and warps
    #[arg(long, value_name = "N")]
    schedule_seed: Option<u64>,
}

impl DeviceOptions {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::from_env()?;
        settings.schedule_seed = self.schedule_seed;
        Ok(settings)
    }

    /// Says in one line when it has to do without a GPU.
    fn open(&self) -> Result<Device> {
        let (device, no_gpu) = self.device.open_with(self.settings()?)?;
        if let Some(reason) = no_gpu {
            tell!("{reason}, so the kernels run on the simulator.");
        }
        Ok(device)
    }
}

/// As in "on the simulator".
fn device_name(device: &Device) -> &str {
    if device.as_gpu().is_some() { &device.card().name } else { "simulator" }
}

/// Shown only on a terminal, and gone when the work is done.
fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(length as u64).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
