//! What `/proc` says of a process or a thread. Other systems say nothing.

use std::fmt::Display;
use std::fs;

/// A number from the status of a process, which `id` names as its folder does.
pub(crate) fn status_field(id: impl Display, label: &str) -> Option<u32> {
    status_text(id, label)?.parse().ok()
}

pub(crate) fn status_text(id: impl Display, label: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{id}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let value = status.lines().find_map(|line| line.strip_prefix(label))?;
    Some(value.trim().to_owned())
}
