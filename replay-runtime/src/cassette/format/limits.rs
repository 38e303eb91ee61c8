//! What a cassette's file may be.

use crate::exchange::{Error, ErrorKind};

/// The most bytes that a file may hold.
pub(in crate::cassette) const MAX_FILE: usize = 512 << 20;

pub(in crate::cassette) fn file_too_large(location: &str) -> Error {
    let report = format!(
        "{location} is over the limit of {} MiB. Split the test, or record less: `keep` and `drop` \
         cut responses down.",
        MAX_FILE >> 20
    );
    Error::new(ErrorKind::Limit, report)
}
