//! Finding things in the checkout.

use std::{
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use kernel_days::{Error, Result};

pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    entries.map(|paths: Vec<_>| paths.into_iter().sorted().collect()).map_err(Error::io(folder))
}

/// The day's file in each GPU's folder below `folder`.
pub(crate) fn results_files(day: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let files = entries(folder)?.into_iter().map(|gpu| gpu.join(format!("{day}.json")));
    Ok(files.filter(|path| path.is_file()).collect())
}

/// The seed and the day's file of each sweep in one GPU's folder.
pub(crate) fn sweep_files(day: &str, gpu: &Path) -> Result<Vec<(u64, PathBuf)>> {
    let with_seed = |folder: PathBuf| {
        let seed = folder.file_name()?.to_str()?.strip_prefix("sweep-")?.parse().ok()?;
        Some((seed, folder.join(format!("{day}.json"))))
    };
    Ok(entries(gpu)?.into_iter().filter_map(with_seed).filter(|(_, it)| it.is_file()).collect())
}

/// The root of the checkout that the current folder is in.
pub(crate) fn checkout(needed_by: &str) -> Result<PathBuf> {
    book::checkout(needed_by).map_err(Error::Setup)
}
