//! Seeing inside bytes without changing them: JSON, forms, multipart, event streams and codings.

pub(crate) mod coding;
pub(crate) mod documents;
pub(crate) mod edit;
pub(crate) mod escapes;
pub(crate) mod events;
pub(crate) mod fields;
pub(crate) mod form;
pub(crate) mod json;
mod limits;
mod media;
pub(crate) mod multipart;
pub(crate) mod path;
pub(crate) mod reshape;
mod search;
pub(crate) mod url;

pub use self::limits::MAX_BODY;
pub(crate) use self::limits::{too_deep, too_large};
pub(crate) use self::media::Media;
pub(crate) use self::search::{common_prefix, find, run_end, run_start};
