//! Finding out what waits for a decision, and asking for it.

pub(crate) mod keyboard;
pub(crate) mod questions;
pub(crate) mod tests_run;
