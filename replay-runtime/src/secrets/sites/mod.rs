//! The places in one part of a message where a name or a selector announces a secret.

mod bodies;
mod finder;
mod headers;

pub(crate) use finder::without_dummies;
pub(super) use finder::{Detection, ValueKind, find};
