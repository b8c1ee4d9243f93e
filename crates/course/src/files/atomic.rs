//! Writes a file without risk to the one that it replaces.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File, Metadata, OpenOptions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown},
    path::Path,
};

use kernel_days::{Error, Result};
use tempfile::NamedTempFile;

use super::destination::{Destination, folder_of, follow_links};

/// Modes before the umask: that of any new file, and that of one for its owner alone.
const USUAL: u32 = 0o666;
const PRIVATE: u32 = 0o600;

/// Writes one of the user's outputs. Only its contents change: links, the owner and the mode stay.
/// Whoever opens an ordinary file finds the old one or the whole new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || match Destination::of(path)? {
        Destination::New(target) => replace(&target, bytes),
        Destination::File { target, old } => match stand_in_for(&old, &target) {
            // A file that is a mount point, as in a container, cannot be renamed over.
            Some(new) => {
                filled(new, bytes)?.persist(&target).map(drop).or_else(|_| overwrite(&old, bytes))
            }
            None => overwrite(&old, bytes),
        },
        Destination::Held(old) => overwrite(&old, bytes),
        Destination::Printed(stream) => pour(stream, bytes),
        Destination::Stream => pour(OpenOptions::new().write(true).open(path)?, bytes),
    };
    write().map_err(Error::io(path))
}

/// Writes the whole file or none, and fails with [`ErrorKind::AlreadyExists`] if there is one.
pub fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = follow_links(path);
    filled(beside(&target, USUAL)?, bytes)?.persist_noclobber(&target)?;
    Ok(())
}

/// Puts a new file in the place of whatever is at `path`.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    filled(beside(path, USUAL)?, bytes)?.persist(path)?;
    Ok(())
}

/// A temporary file in the folder of `path`, which is made if need be.
fn beside(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let folder = follow_links(folder_of(path));
    fs::create_dir_all(&folder)?;
    let create =
        |path: &Path| OpenOptions::new().write(true).create_new(true).mode(mode).open(path);
    tempfile::Builder::new().make_in(folder, create)
}

fn filled(mut file: NamedTempFile, bytes: &[u8]) -> io::Result<NamedTempFile> {
    file.as_file_mut().write_all(bytes).map(|()| file)
}

/// An empty file that is like `old` in all else. There is none if `old` has a second name, which
/// would be left behind, or if we may not write to its folder or give a file to its owner.
fn stand_in_for(old: &File, path: &Path) -> Option<NamedTempFile> {
    let wanted = old.metadata().ok().filter(|old| old.nlink() == 1)?;
    let new = beside(path, PRIVATE).ok()?;
    take_owner_and_mode(new.as_file(), &wanted).ok()?;
    (attributes(new.path()) == attributes(path)).then_some(new)
}

fn take_owner_and_mode(file: &File, wanted: &Metadata) -> io::Result<()> {
    fchown(file, Some(wanted.uid()), Some(wanted.gid()))?;
    file.set_permissions(wanted.permissions())
}

/// Its extended attributes, among which is its access control list.
fn attributes(path: &Path) -> BTreeMap<OsString, Option<Vec<u8>>> {
    let with_value = |name: OsString| (name.clone(), xattr::get(path, name).ok().flatten());
    xattr::list(path).into_iter().flatten().map(with_value).collect()
}

/// The part past the old end goes first, so that a full disk shows before any old byte is lost.
fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    let length = file.metadata()?.len();
    let (over, past) = bytes.split_at(bytes.len().min(length as usize));
    if let Err(failure) = file.write_all_at(past, length) {
        return file.set_len(length).and(Err(failure));
    }
    file.write_all_at(over, 0)?;
    file.set_len(bytes.len() as u64)
}

/// A reader that has left wants no more.
fn pour(mut stream: File, bytes: &[u8]) -> io::Result<()> {
    match stream.write_all(bytes) {
        Err(failure) if failure.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
