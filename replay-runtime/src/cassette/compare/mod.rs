//! Comparing two cassettes, for a diff and for recording again.

pub(crate) mod changes;
pub(crate) mod edited;
pub(crate) mod edits;
pub(crate) mod pairing;
pub(crate) mod polls;
mod rename;
pub(crate) mod renew;
pub(crate) mod renumber;
pub(crate) mod stream;
pub(crate) mod turns;
