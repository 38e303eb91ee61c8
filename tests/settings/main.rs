//! Settings, through the builder and through `cassette.toml`.

#[path = "../support/mod.rs"]
mod support;

mod each;
mod file;
mod policy;
