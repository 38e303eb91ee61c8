//! What SQL protocols share.

mod revisions;
mod starvation;
mod transaction;

pub(super) use revisions::{Events, Revisions};
pub(super) use starvation::Starvation;
pub(super) use transaction::OpenTransaction;
