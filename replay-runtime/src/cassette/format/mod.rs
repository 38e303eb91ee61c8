//! The cassette file, as docs/format.md describes it.

mod diagnose;
mod limits;
mod read;
mod read_order;
mod read_values;
mod write;

pub(super) use self::limits::{MAX_FILE, file_too_large};
pub(super) use self::read::read;
pub(super) use self::write::write;
