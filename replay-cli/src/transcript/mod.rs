//! Calls, and the changes to them, laid out for a person to read.

pub(crate) mod calls;
pub(crate) mod changes;
mod hunks;
mod outline;
