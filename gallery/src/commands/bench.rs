//! `gallery bench`: times a day on this machine's GPU, and brings its results file up to date.

use std::path::PathBuf;

use course::{
    cli::{Outcome, progress_bar},
    measure::{job, results::slug},
    say,
};
use kernel_days::{Device, Error, Result, device::DeviceChoice, require};

use crate::{
    checkout::checkout,
    days::select,
    recording::recorder::{Recorder, Selection},
};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The days to time [default: all]
    #[arg(value_name = "DAY")]
    days: Vec<String>,
    /// The cases whose names hold this text, stale or not. It may be given several times
    #[arg(long = "case", value_name = "TEXT", allow_hyphen_values = true)]
    filters: Vec<String>,
    /// Keep nothing: time every case, or those of --case, and with --peers every peer
    #[arg(long)]
    again: bool,
    /// Time PyTorch and the other peers too
    #[arg(long)]
    peers: bool,
    /// The GPU: auto, cuda or cuda:N
    #[arg(long, env = DeviceChoice::VARIABLE, default_value = "auto")]
    device: DeviceChoice,
    /// The folder for results [default: the checkout's book/results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(options: &Options) -> Result<Outcome> {
    let days = select(&options.days)?;
    let chosen = Selection { filters: &options.filters, again: options.again };
    let jobs: Vec<_> = days.iter().flat_map(|day| job::all(day)).collect();
    for text in chosen.filters {
        require!(
            jobs.iter().any(|job| job.name.contains(text)),
            "no case's name holds '{text}': they read like {}",
            jobs.first().map_or("", |job| &job.name)
        );
    }
    let peers_root = options.peers.then(|| checkout("--peers")).transpose()?;
    let folder = match &options.out {
        Some(folder) => folder.clone(),
        None => checkout("without --out, bench")?.join("book/results"),
    };
    let ordinal = match options.device {
        DeviceChoice::Sim => {
            return Err(Error::Input(
                "the simulator cannot time a kernel: bench needs a GPU".into(),
            ));
        }
        DeviceChoice::Auto => 0,
        DeviceChoice::Cuda(ordinal) => ordinal,
    };
    let device = Device::cuda(ordinal)
        .map_err(|error| Error::Setup(format!("bench needs a GPU, and {error}")))?;
    for day in days.into_iter().filter(|day| job::all(day).iter().any(|job| chosen.admits(job))) {
        let path = folder.join(slug(&device.gpu().name)).join(format!("{}.json", day.name));
        let mut recorder = Recorder::new(day, &device, &path)?;
        match recorder.record(&chosen, &progress_bar(0))? {
            0 => say!("No case in {} is stale. --again times them anyway.", path.display()),
            cases => say!("Wrote {cases} cases to {}", path.display()),
        }
        if let Some(root) = &peers_root {
            say!("Timed the peers on {} cases", recorder.record_peers(&chosen, root)?);
        }
        let set_aside = recorder.results().rows.iter().filter(|row| row.stale).count();
        if set_aside > 0 {
            say!("{set_aside} of the peers' rows no longer stand: --peers times them again.");
        }
    }
    say!("`gallery plot` turns results into the book's plots and tables.");
    Ok(Outcome::Passed)
}
