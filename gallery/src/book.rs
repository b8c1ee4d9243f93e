//! `gallery book`: builds the book with mdBook's library, so that there is nothing to install.

use std::path::Path;

use kernel_days::{Error, Result, tell};
use mdbook_driver::MDBook;

use crate::server;

/// Builds the book of the checkout at `root`, and with a `port` serves it until interrupted.
pub(crate) fn publish(root: &Path, port: Option<u16>) -> Result<()> {
    let failed = |error| Error::Setup(format!("the book does not build: {error:#}"));
    let book = MDBook::load(root).map_err(failed)?;
    // First, so that a second run does not rebuild the pages from under the one that has the port.
    let listener = port.map(server::listen).transpose()?;
    book.build().map_err(failed)?;
    let folder = book.build_dir_for("html");
    tell!("Built {}", folder.join("index.html").display());
    listener.map_or(Ok(()), |listener| server::serve(listener, &folder))
}
