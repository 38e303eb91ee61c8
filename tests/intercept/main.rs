//! The setting `intercept`, as a developer sees it.
//!
//! Each test runs some of the ignored tests in `subjects` in a child process, and is their service.
//! Every address here is a loopback one, and libc looks up no name, so nothing leaves the machine
//! even if the filter is broken. `.ci/steps/intercept` has the tests with real names and clients.
//!
//! These pass with the filter and without it. The folder `filter` is a test target of its own.

mod adapters;
#[path = "../workflow/child.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod child;
#[cfg(target_os = "linux")]
mod fallback;
mod functions;
mod loopback;
mod package;
mod recording;
mod runner;
mod subjects;
#[path = "../support/mod.rs"]
mod support;
#[cfg(target_os = "linux")]
mod surroundings;
