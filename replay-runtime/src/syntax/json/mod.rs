//! One JSON scanner that keeps spans, shared by loading, matching and redaction.
//!
//! `serde_json` would round numbers, reorder keys, and take four times as long in the unoptimised
//! builds that tests use.

mod compactor;
mod cursor;
mod diff;
mod grammar;
mod layout;
mod rewrite;
mod text;

pub(crate) use super::action::{FieldAction, Spelling};
pub(crate) use super::limits::MAX_DEPTH;
pub(crate) use cursor::{Cursor, JsonType, RawString, SyntaxError};
pub(crate) use diff::{JsonDifference, differences};
pub(crate) use grammar::Problem;
pub(crate) use layout::{Style, lay_out};
pub(crate) use rewrite::rewrite;
pub(crate) use text::{escape, escape_at, quote, unescape};
