//! Compiled kernels, kept on disk between runs.

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::xxh3_128;

use crate::error::{Error, Result};

/// The folder that compiled kernels go to.
fn folder() -> PathBuf {
    let named = |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let of_user = named("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    named("KERNEL_DAYS_CACHE").unwrap_or(of_user.unwrap_or_else(env::temp_dir).join("kernel-days"))
}

/// The same, or why nothing can be kept there.
pub fn writable_folder() -> Result<PathBuf> {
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
pub fn get_or_compile(key: &[&str], compile: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let path = folder().join(format!("{:032x}", xxh3_128(key.join("\0").as_bytes())));
    // An entry begins with its own checksum, so a damaged one is compiled again and never run.
    if let Ok(entry) = fs::read(&path)
        && let Some((checksum, compiled)) = entry.split_first_chunk()
        && xxh3_128(compiled).to_le_bytes() == *checksum
    {
        return Ok(compiled.to_vec());
    }
    let compiled = compile()?;
    // A cache that cannot be written only costs time.
    let _ = keep(&path, &[&xxh3_128(&compiled).to_le_bytes(), &compiled[..]].concat());
    Ok(compiled)
}

/// Whoever shares the cache finds the whole entry or none.
fn keep(path: &Path, entry: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder())?;
    let mut file = tempfile::Builder::new().make_in(folder(), |path| File::create_new(path))?;
    file.as_file_mut().write_all(entry)?;
    file.persist(path)?;
    Ok(())
}
