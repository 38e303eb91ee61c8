//! HAR 1.2, in both directions. Fields that start with an underscore are some tool's extension.

mod body;
mod read;
mod write;

use replay_runtime::TransportErrorKind;

pub(super) use read::read;
pub(crate) use write::{entry, log};

/// The values of `_errorKind`.
const ERROR_KINDS: [(&str, TransportErrorKind); 7] = [
    ("refused", TransportErrorKind::Refused),
    ("reset", TransportErrorKind::Reset),
    ("cut-short", TransportErrorKind::CutShort),
    ("timed-out", TransportErrorKind::TimedOut),
    ("cancelled", TransportErrorKind::Cancelled),
    ("incomplete", TransportErrorKind::Incomplete),
    ("other", TransportErrorKind::Other),
];
