//! `gallery bench`: times a day on this machine's GPU, and brings its results file up to date.

use std::path::{Path, PathBuf};

use course::{
    Day,
    cli::{Outcome, progress_bar},
    measure::{job, results::slug},
    say, tell,
};
use itertools::Itertools;
use kernel_days::{Device, Error, Result, device::DeviceChoice, require};

use crate::{
    checkout::checkout,
    days::{DAYS, select, selects_streams},
    recording::{
        recorder::{Recorder, Selection},
        standing, sweep,
    },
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
    /// Time `best` on cases drawn at random, in place of the recorded ones
    #[arg(long, conflicts_with_all = ["filters", "again"])]
    sweep: bool,
    /// Chooses the sweep's cases
    #[arg(long, value_name = "N", default_value_t = 0, requires = "sweep")]
    seed: u64,
    /// The sweep's cases for each day
    #[arg(long, value_name = "N", default_value_t = 12, requires = "sweep")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    count: u16,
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
    let sizes = day07::HEADLINE.into_iter().filter(|_| selects_streams(&options.days));
    let names = days.iter().flat_map(|day| job::all(day)).map(|job| job.name);
    let names: Vec<_> = names.chain(sizes.clone().map(day07::case_name)).collect();
    for text in chosen.filters {
        require!(
            names.iter().any(|name| name.contains(text)),
            "no case's name holds '{text}': they read like {}",
            names.first().map_or("", String::as_str)
        );
    }
    let has_sweep = |day: &&Day| (day.suite)().plausible.is_some();
    require!(
        !options.sweep || days.iter().copied().any(|day| has_sweep(&day)),
        "only these days have a sweep: {}",
        DAYS.iter().filter(has_sweep).map(|day| day.name).join(", ")
    );
    let peers_root = options.peers.then(|| checkout("--peers")).transpose()?;
    let folder = match &options.out {
        Some(folder) => folder.clone(),
        None => checkout("without --out, bench")?.join("book/results"),
    };
    let device = open(options.device)?;
    if options.sweep {
        let folder = folder.join(slug(&device.gpu().name)).join(format!("sweep-{}", options.seed));
        let mut rows = Vec::new();
        for day in days.into_iter().filter(has_sweep) {
            let draw = (options.seed, options.count.into());
            let path = folder.join(format!("{}.json", day.name));
            let results = sweep::record(day, &device, draw, &path, peers_root.as_deref())?;
            say_recorded(results.fingerprints.len(), &path);
            rows.extend(results.rows);
        }
        say!("{}", standing::report(&rows));
        return Ok(Outcome::Passed);
    }
    let path_of = |day| folder.join(slug(&device.gpu().name)).join(format!("{day}.json"));
    for day in days.into_iter().filter(|day| job::all(day).iter().any(|job| chosen.admits(job))) {
        let path = path_of(day.name);
        let mut recorder = Recorder::new(day, &device, &path)?;
        say_recorded(recorder.record(&chosen, &progress_bar(0))?, &path);
        if let Some(root) = &peers_root {
            say!("Timed the peers on {} cases", recorder.record_peers(&chosen, root)?);
        }
        let set_aside = recorder.results().rows.iter().filter(|row| row.stale).count();
        if set_aside > 0 {
            say!("{set_aside} of the peers' rows no longer stand: --peers times them again.");
        }
    }
    let sizes: Vec<_> = sizes.filter(|&size| chosen.admits_name(&day07::case_name(size))).collect();
    if !sizes.is_empty() {
        let (path, is_asked_for) = (path_of(day07::NAME), chosen.is_asked_for());
        match day07::Toolkit::find(&device) {
            Err(error) if options.days.is_empty() && options.filters.is_empty() => {
                tell!("note: {error}. It is left out.")
            }
            toolkit => say_recorded(day07::record(&toolkit?, &path, &sizes, is_asked_for)?, &path),
        }
    }
    say!("`gallery plot` turns results into the book's plots and tables.");
    Ok(Outcome::Passed)
}

fn open(choice: DeviceChoice) -> Result<Device> {
    let ordinal = match choice {
        DeviceChoice::Sim => {
            return Err(Error::Input(
                "the simulator cannot time a kernel: bench needs a GPU".into(),
            ));
        }
        DeviceChoice::Auto => 0,
        DeviceChoice::Cuda(ordinal) => ordinal,
    };
    Device::cuda(ordinal).map_err(|error| Error::Setup(format!("bench needs a GPU, and {error}")))
}

fn say_recorded(cases: usize, path: &Path) {
    match cases {
        0 => say!("No case in {} is stale. --again times them anyway.", path.display()),
        cases => say!("Wrote {cases} cases to {}", path.display()),
    }
}
