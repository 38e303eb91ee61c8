//! An entry at a glance.

use clap::builder::styling::Style;
use replay_runtime::Entry;
use serde::Serialize;

use crate::limits::MIB;
use crate::output::terminal::{GREEN, PLAIN, RED, YELLOW};

/// Marks an entry whose answer is that of an older request.
pub(crate) const ACCEPTED: &str = "(accepted, not recorded)";

/// One line of `list`, and one object of `list --json`.
#[derive(Serialize)]
pub(crate) struct EntrySummary {
    line: Option<usize>,
    /// `None` in a sealed entry, as is `target`.
    protocol: Option<String>,
    action: String,
    target: Option<String>,
    status: Option<u16>,
    error: Option<&'static str>,
    bytes: usize,
    chunks: usize,
    pub(crate) accepted: bool,
}

impl EntrySummary {
    pub(crate) fn of(entry: &Entry) -> Self {
        let request = entry.request();
        let response = entry.response();
        Self {
            line: entry.line(),
            protocol: request.map(|request| request.protocol().to_owned()),
            action: entry.action().to_owned(),
            target: request.map(|request| request.target().to_owned()),
            status: response.status(),
            error: response.error().map(|error| error.kind().as_str()),
            bytes: response.chunks().iter().map(|chunk| chunk.len()).sum(),
            chunks: response.chunks().len(),
            accepted: entry.is_accepted(),
        }
    }

    pub(crate) fn call(&self) -> String {
        let protocol = self
            .protocol
            .as_deref()
            .filter(|protocol| *protocol != "http");
        let words = [
            protocol.unwrap_or_default(),
            &self.action,
            self.target.as_deref().unwrap_or("(sealed)"),
        ];
        words
            .into_iter()
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub(crate) fn outcome(&self) -> (Style, String) {
        match (self.status, self.error) {
            (Some(status), Some(error)) => (RED, format!("{status} {error}")),
            (None, Some(error)) => (RED, error.to_owned()),
            (Some(status @ 400..), None) => (YELLOW, status.to_string()),
            (Some(status), None) => (GREEN, status.to_string()),
            (None, None) => (PLAIN, "ok".to_owned()),
        }
    }

    pub(crate) fn size(&self) -> String {
        let size = match self.bytes {
            bytes @ ..1024 => format!("{bytes} B"),
            bytes @ ..MIB => format!("{:.1} KiB", bytes as f64 / 1024.0),
            bytes => format!("{:.1} MiB", bytes as f64 / MIB as f64),
        };
        if self.chunks > 1 {
            format!("{size} in {} chunks", self.chunks)
        } else {
            size
        }
    }
}
