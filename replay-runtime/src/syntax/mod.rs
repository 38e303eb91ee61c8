//! Seeing inside bytes without changing them: one tree of fields over every format, and codings.

pub(crate) mod action;
pub(crate) mod archives;
pub(crate) mod batches;
mod binary;
pub(crate) mod coding;
pub(crate) mod date;
pub(crate) mod edit;
pub(crate) mod escapes;
mod event_frames;
pub(crate) mod events;
pub(crate) mod form;
pub(crate) mod head;
pub(crate) mod json;
pub(crate) mod limits;
mod media;
pub(crate) mod path;
pub(crate) mod protobuf;
mod search;
pub(crate) mod tree;
pub(crate) mod url;
mod zstd;

pub use self::head::is_checksum;
pub use self::limits::MAX_BODY;
pub(crate) use self::limits::{too_deep, too_large};
pub(crate) use self::media::{Media, parameter, with_boundary};
pub(crate) use self::search::{common_prefix, find, is_text, run_end, run_start};
#[cfg(feature = "intercept")]
pub(crate) use search::without_bom;
