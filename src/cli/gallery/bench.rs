//! `gallery bench`: times a day on this machine's GPU, and writes its results file.

use std::path::{Path, PathBuf};

use super::checkout;
use crate::{
    Device, Error, Result,
    cli::{Outcome, progress_bar, say},
    course::Day,
    device::DeviceChoice,
    measure::{
        peers,
        record::record,
        results::{Results, slug},
    },
    require,
};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The days to time [default: all]
    #[arg(value_name = "DAY")]
    days: Vec<String>,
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

pub(super) fn run(days: &[Day], options: &Options) -> Result<Outcome> {
    let days = super::select(days, &options.days)?;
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
    let path_of =
        |day: &Day| folder.join(slug(&device.card().name)).join(format!("{}.json", day.name));
    if !options.peers {
        days.iter().try_for_each(|day| keep_peers(&path_of(day)))?;
    }
    for day in days {
        let mut results = record(day, &device, &progress_bar(0))?;
        let of_peers =
            peers_root.as_ref().map_or(Ok(()), |root| peers::add(&mut results, day, &device, root));
        save(&results, &path_of(day), of_peers)?;
    }
    say!("`gallery plot` turns results into the book's plots and tables.");
    Ok(Outcome::Passed)
}

/// Our own times took minutes, so they outlive the peers' failure, unless that would cost more.
fn save(results: &Results, path: &Path, of_peers: Result<()>) -> Result<()> {
    if of_peers.is_ok() || keep_peers(path).is_ok() {
        results.write(path)?;
        say!("Wrote {}", path.display());
    }
    of_peers
}

/// A file holds one run, so a run without peers would lose those of the run before.
fn keep_peers(path: &Path) -> Result<()> {
    let has_peers = path.exists() && Results::read(path)?.has_peers();
    require!(
        !has_peers,
        "{} has the peers' times, which this run would lose: add --peers, or use --out",
        path.display()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(path: &Path, implementation: &str) {
        let text = r#"{"format":1,"gpu":"","versions":{},"kernels_hash":"",
            "rows":[{"case":"","impl":"NAME"}]}"#;
        std::fs::write(path, text.replace("NAME", implementation)).unwrap();
    }

    #[test]
    fn only_a_file_with_peers_is_protected() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("day.json");
        assert!(keep_peers(&path).is_ok());
        write(&path, "best");
        assert!(keep_peers(&path).is_ok());
        write(&path, "peer:torch");
        assert!(keep_peers(&path).unwrap_err().to_string().contains("add --peers"));
    }

    #[test]
    fn when_the_peers_fail_our_times_are_saved_but_not_over_theirs() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("day.json");
        write(&path, "best");
        let ours = Results::read(&path).unwrap();
        for (before, is_replaced) in [("01_naive", true), ("peer:torch", false)] {
            write(&path, before);
            assert!(save(&ours, &path, Err(Error::Setup("no Python".into()))).is_err());
            assert_eq!(Results::read(&path).unwrap() == ours, is_replaced, "{before}");
        }
    }
}
