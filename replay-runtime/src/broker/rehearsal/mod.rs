//! Trying a recording before it is saved.
//!
//! The test runs again, offline, against what would be stored. The code and the answers are the
//! same, so whatever it sends differently, it has made up. [`learning`] is that run's side, and
//! [`proof`] the recording's.

mod draft;
mod handle;
pub(super) mod learning;
pub(super) mod proof;
mod stage;

pub(crate) use self::stage::{Failure, Lessons, Stage, Trial};
