//! The one error type of the library and of every day.

use std::path::{Path, PathBuf};

use crate::fault::Fault;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tensor, option or file that makes no sense.
    #[error("{0}")]
    Input(String),
    /// A label is out of range. `Device::check_labels` gives this.
    #[error("the label of row {row} is neither a class, counted from 0, nor the ignore index")]
    Label {
        /// The first such row, counted from 0 over all the leading axes.
        row: usize,
    },
    /// A valid job that this step or this GPU does not take.
    #[error("{0}")]
    Unsupported(String),
    /// Something is missing from this machine, or the driver refused a request.
    #[error("{0}")]
    Setup(String),
    /// The GPU has too little free memory.
    #[error("{0}")]
    NoRoom(String),
    /// A kernel does not compile. The text holds the compiler's own messages.
    #[error("{0}")]
    Compile(String),
    /// A kernel gave a wrong result.
    #[error("{0}")]
    Check(String),
    /// A kernel did something that no kernel may do.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
}

impl Error {
    /// For `map_err`: says which path an I/O error is about.
    #[doc(hidden)]
    pub fn io(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.as_ref().to_owned(), source }
    }
}

/// [`Error::Unsupported`], with which a step declines a job.
pub fn unsupported<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(reason.into()))
}

/// For `or_else`: tries `next` if the first choice does not take the job, and passes on real
/// errors.
pub fn if_unsupported<T>(next: impl FnOnce() -> Result<T>) -> impl FnOnce(Error) -> Result<T> {
    |error| if matches!(error, Error::Unsupported(_)) { next() } else { Err(error) }
}

/// Returns [`Error::Input`] with a formatted message unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Input(format!($($message)+)));
        }
    };
}
