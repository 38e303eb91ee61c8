//! What a failed test tells its user.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod suggestions;
mod wording;
