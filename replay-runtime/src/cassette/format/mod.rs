//! Format 1, as docs/format.md describes it.

mod diagnose;
mod read;
mod read_values;
mod write;

pub(super) use read::read;
pub(super) use write::write;

use crate::exchange::{Error, ErrorKind};

const VERSION: &str = "1";
pub(super) const MAX_FILE: usize = 512 << 20;

pub(super) fn too_large(location: &str) -> Error {
    let advice = "Split the test, or record less: `keep` and `drop` cut responses down.";
    Error::new(
        ErrorKind::Limit,
        format!(
            "{location} is over the limit of {} MiB. {advice}",
            MAX_FILE >> 20
        ),
    )
}
