//! The cassette file, as docs/format.md describes it.

mod conversations;
mod diagnose;
mod learned;
mod limits;
mod read;
mod read_order;
mod read_side_file;
mod read_values;
pub(super) mod reference;
mod sharing;
pub(crate) mod side_file;
mod write;
mod write_body;

pub(super) use self::limits::{MAX_FILE, file_too_large};
pub(super) use self::read::{read, read_outline};
pub(super) use self::sharing::{read_shared, share_set_ups};
pub(super) use self::write::{LargeBodies, Written, write};
