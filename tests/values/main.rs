//! Values that change between runs, and still match.

#[path = "../support/mod.rs"]
mod support;

mod echoes;
mod generated;
mod issued;
mod origins;
