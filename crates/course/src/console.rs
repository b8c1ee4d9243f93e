//! Printing. `println!` panics when it cannot write, as when its reader is `head` and has left.

use std::{
    io::{self, ErrorKind, Write},
    sync::Mutex,
};

use kernel_days::{Error, Result};

/// Prints a line of results to the standard output. `finish` tells of a failure.
#[macro_export]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        $crate::console::remember(writeln!(std::io::stdout(), $($text)*));
    }};
}

/// Prints a line to the standard error, whose own failure has nowhere to be told.
#[macro_export]
macro_rules! tell {
    ($($text:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($text)*);
    }};
}

/// It waits for the command's end, so that work such as a long recording is still saved.
static FIRST_FAILURE: Mutex<Option<io::Error>> = Mutex::new(None);

/// Keeps the failure of a write to the standard output. A reader that has left wants no more.
pub fn remember(written: io::Result<()>) {
    if let Err(failure) = written
        && failure.kind() != ErrorKind::BrokenPipe
        && let Ok(mut first) = FIRST_FAILURE.lock()
    {
        first.get_or_insert(failure);
    }
}

/// Fails if some of the standard output was lost, as it is on a full disk.
pub(crate) fn finish() -> Result<()> {
    remember(io::stdout().flush());
    let failure = FIRST_FAILURE.lock().ok().and_then(|mut first| first.take());
    failure.map_or(Ok(()), Err).map_err(Error::io("standard output"))
}
