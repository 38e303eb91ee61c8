//! The names in a stored response.

pub(crate) use crate::protocol::sql::header::TRANSACTION;
use crate::wire::postgres::messages::{Format, Status};

// Headers, besides those that the protocol's rules know.

/// Present if the parameters were refused, so that the statement never ran.
pub(super) const FAILED_AT: &str = "failed-at";
/// The names and types of the rows of a binary COPY.
pub(super) const COPY_COLUMNS: &str = "copy-columns";

// The keys of a chunk. One that has rows may also say how they end.

pub(super) const ROWS: &str = "rows";
pub(super) const COMMAND: &str = "command";
pub(super) const SUSPENDED: &str = "suspended";
pub(super) const ERROR: &str = "error";
pub(super) const NOTICE: &str = "notice";
pub(super) const SETTINGS: &str = "settings";
pub(super) const COPY_IN: &str = "copy_in";
pub(super) const COPY_OUT: &str = "copy_out";
pub(super) const DATA: &str = "data";
pub(super) const NOTIFICATION: &str = "notification";

pub(super) fn status_name(status: Status) -> &'static str {
    match status {
        Status::Idle => "idle",
        Status::Open => "open",
        Status::Failed => "failed",
    }
}

pub(super) fn format_name(format: Format) -> &'static str {
    match format {
        Format::Text => "text",
        Format::Binary => "binary",
    }
}
