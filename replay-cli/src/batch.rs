//! Working through many files.

use std::path::{Path, PathBuf};

use crate::failure::{Result, Status};
use crate::output::terminal;

/// Does `work` on each file and passes the result to `report`. A bad file does not stop the rest.
pub(crate) fn each<T>(
    files: Vec<Result<PathBuf>>,
    mut work: impl FnMut(&Path) -> Result<T>,
    mut report: impl FnMut(&Path, Result<T>) -> Result<Status>,
) -> Status {
    let total = files.len();
    let statuses = files.into_iter().enumerate().map(|(index, file)| {
        let status = file
            .and_then(|path| report(&path, terminal::with_progress(index, total, || work(&path))));
        status.unwrap_or_else(|failure| failure.report())
    });
    statuses.max().unwrap_or(Status::Success)
}
