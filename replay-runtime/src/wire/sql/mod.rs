//! What SQL protocols share.

mod fixed;
mod layouts;
mod listing;
pub(super) mod login;
mod revisions;
mod row;
pub(super) mod session;
mod sessions;
mod starvation;
mod transaction;

pub(super) use fixed::FixedFields;
pub(crate) use layouts::{Layouts, ResultLayout};
pub(super) use listing::Listing;
pub(super) use revisions::Events;
pub(crate) use row::{RowLayout, Tolerance, ValueCodec};
pub(super) use sessions::{Member, Sessions};
