//! Messages for the user: lines that a passing test shows, and the text of a panic.

use std::any::Any;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

static DIVERSION: OnceLock<PathBuf> = OnceLock::new();

/// Writes a line that shows even when the test's output is captured.
pub(crate) fn announce(message: &dyn Display) {
    let line = format!("{message}\n");
    let _ = match DIVERSION.get() {
        Some(path) => {
            let file = File::options().create(true).append(true).open(path);
            file.and_then(|mut file| file.write_all(line.as_bytes()))
        }
        None => io::stderr().write_all(line.as_bytes()),
    };
}

/// Adds later lines to a file instead, for a process all of whose output is captured.
#[cfg(feature = "intercept")]
pub(crate) fn divert_announcements(path: PathBuf) {
    DIVERSION.get_or_init(|| path);
}

pub(crate) fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned
        .or(payload.downcast_ref::<&str>().copied())
        .unwrap_or("")
}
