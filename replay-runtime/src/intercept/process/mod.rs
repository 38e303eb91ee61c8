//! A process for each test, since a `static` client would mix the calls of tests that share one.
//!
//! The test runner's process is the parent. It runs the test executable again for one test, and
//! passes on that child's output and verdict. The broker lives in the child.

mod child;
mod handoff;
mod parent;
mod turns;

use std::process::ExitCode;

use self::handoff::Assignment;
use crate::broker::BrokerBuilder;
use crate::exchange::Error;
use crate::harness::{Test, Verdict};

/// Runs a test that has the setting `intercept`.
pub(crate) fn run_test(
    test: &Test,
    builder: BrokerBuilder,
    body: fn() -> ExitCode,
) -> Result<Verdict, Error> {
    match Assignment::from_env() {
        Some(assignment) => child::run(test, &assignment, builder, body),
        None => parent::run(test, builder.takes_turns()),
    }
}
