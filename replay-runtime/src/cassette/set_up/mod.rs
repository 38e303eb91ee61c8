//! The calls that build a schema. Most tests of a suite make the same ones, so they are stored once.

mod runs;
mod template;

pub(super) use self::runs::is_asked_for;
pub(crate) use self::runs::{part_of, set_ups};
pub(super) use self::template::{Template, Values};
