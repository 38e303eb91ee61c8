//! How large and how deep a body may be, and the errors for one that is past that.

use crate::exchange::{Error, ErrorKind};

/// The most bytes that one body may hold, once decoded.
pub const MAX_BODY: usize = 128 << 20;

/// How deep the arrays and objects of one JSON document may nest.
pub(crate) const MAX_DEPTH: usize = 100;

/// How deep containers of any format may nest, through all the documents of a body.
pub(crate) const MAX_TREE_DEPTH: usize = 256;

/// How many documents, and layers of base64 or compression, may be inside each other.
pub(crate) const MAX_DOCUMENT_DEPTH: usize = 32;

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

pub(crate) fn too_nested() -> Error {
    let message = format!(
        "a body is nested over the limit of {MAX_TREE_DEPTH} levels, or of {MAX_DOCUMENT_DEPTH} \
         documents inside each other. Answer this call with a stub."
    );
    Error::new(ErrorKind::Limit, message)
}

/// A longer protobuf message stays bytes, since its fields would take many times its size.
pub(crate) const MAX_PROTOBUF: usize = 16 << 20;

/// So does one that is nested deeper.
pub(crate) const MAX_PROTOBUF_DEPTH: usize = 32;

/// A longer table stays text, for the same reason as a long protobuf message.
pub(crate) const MAX_TABLE: usize = 16 << 20;
