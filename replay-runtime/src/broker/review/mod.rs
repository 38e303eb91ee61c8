//! What waits for `cargo cassette review`: recordings that failed, and requests that have changed.

pub(super) mod changed;
mod handle;
pub(super) mod pending;
pub(crate) mod proposal;
pub(super) mod reuse;
pub(crate) mod state;
