//! What a developer sees: `#[cassette]` tests, run in child processes with a clean environment.
//!
//! The child is this same executable, asked for some of the ignored tests in `subjects`.

#[path = "../../examples/support/api.rs"]
mod api;
mod child;
mod collisions;
mod faults;
mod files;
mod modes;
mod project;
mod settings;
mod shared;
mod subjects;
mod threads;
mod verdicts;
