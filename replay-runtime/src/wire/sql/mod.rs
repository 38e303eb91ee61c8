//! What SQL protocols share.

pub(super) mod login;
mod revisions;
mod row;
pub(super) mod session;
mod sessions;
mod starvation;
mod transaction;

pub(super) use revisions::Events;
pub(crate) use row::{RowLayout, Tolerance, ValueCodec};
pub(super) use sessions::{Member, Sessions};
