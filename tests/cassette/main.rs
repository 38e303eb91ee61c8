//! The cassette as a file: its format, its stores, and the tools that work on it offline.

#[path = "../support/mod.rs"]
mod support;

mod compare;
mod format;
mod manual;
mod record;
mod store;
mod tools;
