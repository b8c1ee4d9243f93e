//! What an output's path leads to.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{self, ErrorKind},
    iter,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::fs::MetadataExt,
    },
    path::{Path, PathBuf},
};

use kernel_days::{Error, Result};

/// As many in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A `target` is a path with its symbolic links followed.
pub(super) enum Destination {
    /// Nothing is at this target yet.
    New(PathBuf),
    /// An ordinary file, open for writing and still whole.
    File { target: PathBuf, old: File },
    /// The same by a name such as `/dev/fd/3`, whose holder would not see a new file.
    Held(File),
    /// Our standard output or error, where the bytes take their turn with what we print.
    Printed(File),
    /// A device or a FIFO. It is not open yet, since opening a FIFO waits for its reader.
    Stream,
}

impl Destination {
    /// Changes nothing, and fails if what is there may not be written.
    pub fn of(path: &Path) -> io::Result<Self> {
        let found = match fs::metadata(path) {
            Err(failure) if failure.kind() == ErrorKind::NotFound => {
                return Ok(Self::New(follow_links(path)));
            }
            found => found?,
        };
        let (stdout, stderr) = (io::stdout(), io::stderr());
        if let Some(stream) =
            [stdout.as_fd(), stderr.as_fd()].iter().find_map(|it| if_at(*it, &found))
        {
            return Ok(Self::Printed(stream));
        }
        // The system would let root write it.
        if found.permissions().readonly() {
            let remedy = "it is read-only: choose another name, or allow it with `chmod u+w`";
            return Err(io::Error::new(ErrorKind::PermissionDenied, remedy));
        }
        if !found.is_file() && !found.is_dir() {
            return Ok(Self::Stream);
        }
        let old = OpenOptions::new().write(true).open(path)?;
        let is_descriptor =
            |link: PathBuf| folder_of(&link).canonicalize().is_ok_and(|it| it.starts_with("/proc"));
        Ok(match links(path).any(is_descriptor) {
            true => Self::Held(old),
            false => Self::File { target: follow_links(path), old },
        })
    }
}

/// For a command to call before its work, which would otherwise be in vain.
pub fn require_writable(path: &Path) -> Result<()> {
    Destination::of(path).map(drop).map_err(Error::io(path))
}

/// Whether it is no ordinary file, or is one only because the shell sends our printing there.
pub(super) fn is_stream(path: &Path) -> bool {
    use Destination::{Held, Printed, Stream};
    matches!(Destination::of(path), Ok(Held(_) | Printed(_) | Stream))
}

pub fn is_standard_output(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| if_at(io::stdout().as_fd(), &found).is_some())
}

/// Whether both lead to one file, by links of either kind.
pub fn are_one_file(first: &Path, second: &Path) -> bool {
    let [first, second] = [first, second].map(|path| fs::metadata(path).ok());
    first.zip(second).is_some_and(|(first, second)| identity(&first) == identity(&second))
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// The stream, if it goes to `file`.
fn if_at(stream: BorrowedFd, file: &Metadata) -> Option<File> {
    let stream = File::from(stream.try_clone_to_owned().ok()?);
    (identity(&stream.metadata().ok()?) == identity(file)).then_some(stream)
}

/// Unlike `canonicalize`, it also follows a link to a file that is not there yet.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_default()
}

/// `path`, and then each path that it leads to.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    iter::successors(Some(path.to_owned()), next).take(MOST_LINKS + 1)
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
