//! Telling the user something from a test that passes.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes a line that shows even when the test's output is captured.
pub(crate) fn announce(message: &dyn Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}
