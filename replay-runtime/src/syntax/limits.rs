//! How large and how deep a body may be, and the errors for one that is past that.

use crate::exchange::{Error, ErrorKind};

/// The most bytes that one body may hold, once decoded.
pub const MAX_BODY: usize = 128 << 20;

/// How deep the arrays and objects of one JSON document may nest.
pub(crate) const MAX_DEPTH: usize = 100;

pub(crate) fn too_large() -> Error {
    let message = format!(
        "a body is over the limit of {} MiB. Ask the service for less, such as a range or a page, \
         or answer this call with a stub.",
        MAX_BODY >> 20
    );
    Error::new(ErrorKind::Limit, message)
}

pub(crate) fn too_deep() -> Error {
    let message = format!(
        "a JSON body is nested over the limit of {MAX_DEPTH} deep. Answer this call with a stub."
    );
    Error::new(ErrorKind::Limit, message)
}
