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
    let mut worst = Status::Success;
    for (index, file) in files.into_iter().enumerate() {
        let reported = file.and_then(|path| {
            let result = terminal::with_progress(index, total, || work(&path));
            report(&path, result)
        });
        let status = reported.unwrap_or_else(|failure| {
            terminal::error(&failure);
            failure.status
        });
        worst = worst.max(status);
    }
    worst
}
