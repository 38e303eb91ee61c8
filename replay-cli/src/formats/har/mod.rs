//! HAR 1.2, in both directions. Fields that start with an underscore are some tool's extension.

mod body;
mod read;
pub(super) mod socket;
mod write;

pub(super) use read::read;
pub(crate) use write::{entry, log};
