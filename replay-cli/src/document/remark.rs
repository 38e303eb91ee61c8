//! Messages that point into a recording.

use std::fmt::Display;
use std::path::Path;

/// Something to say about a line of a file.
#[derive(Debug)]
pub(crate) struct Remark {
    pub(crate) line: usize,
    pub(crate) message: String,
}

impl Remark {
    pub(crate) fn new(line: usize, message: impl Display) -> Self {
        Self {
            line,
            message: message.to_string(),
        }
    }

    pub(crate) fn in_file(&self, path: &Path) -> String {
        format!("{}:{}: {}", path.display(), self.line, self.message)
    }
}
