//! Compiled kernels, kept on disk between runs.

use std::{env, fs, path::PathBuf};

use crate::{Error, Result, files};

/// The folder that compiled kernels go to.
fn folder() -> PathBuf {
    let chosen = env::var_os("KERNEL_DAYS_CACHE").filter(|path| !path.is_empty());
    chosen.map_or_else(
        || dirs::cache_dir().unwrap_or_else(env::temp_dir).join("kernel-days"),
        PathBuf::from,
    )
}

/// The same, or why nothing can be kept there.
pub(crate) fn writable_folder() -> Result<PathBuf> {
    let folder = folder();
    fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).map_err(|error| {
        Error::Setup(format!(
            "{} cannot be written ({error}), so each run compiles anew: set KERNEL_DAYS_CACHE",
            folder.display()
        ))
    })?;
    Ok(folder)
}

/// What `compile` gave the last time it was called with this `key`, or else what it gives now.
/// The key must cover everything that the result depends on.
pub(crate) fn get_or_compile(
    key: &[&str],
    compile: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let path = folder().join(blake3::hash(key.join("\0").as_bytes()).to_string());
    // An entry begins with its own checksum, so a damaged one is compiled again and never run.
    if let Ok(entry) = fs::read(&path)
        && let Some((checksum, compiled)) = entry.split_first_chunk()
        && blake3::hash(compiled) == *checksum
    {
        return Ok(compiled.to_vec());
    }
    let compiled = compile()?;
    // A cache that cannot be written only costs time.
    let _ = files::replace(&path, &[blake3::hash(&compiled).as_bytes(), &compiled[..]].concat());
    Ok(compiled)
}
