//! One JSON scanner that keeps spans, shared by loading, matching and redaction.
//!
//! `serde_json` would round numbers, reorder keys, and take four times as long in the unoptimised
//! builds that tests use.

mod canonical;
mod compactor;
mod cursor;
mod dense;
mod grammar;
mod layout;
mod text;
pub(crate) mod writer;

pub(crate) use super::limits::MAX_DEPTH;
pub(crate) use canonical::canonical;
pub use cursor::{Cursor, JsonType, RawString, SyntaxError};
pub(crate) use dense::lay_out_densely;
pub(crate) use grammar::Problem;
pub use layout::indented;
pub(crate) use layout::{Style, lay_out};
pub(crate) use text::{escape, escape_at, quote, unescape};
