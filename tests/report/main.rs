//! What a failed test tells its user.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod ignores;
mod wording;
