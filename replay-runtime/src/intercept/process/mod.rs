//! A process for each test, since a `static` client would mix the calls of tests that share one.
//!
//! The test runner's process is the parent. It runs the test executable again for one test, and
//! passes on that child's output and verdict. The broker lives in the child.

mod child;
mod handoff;
mod parent;

use std::process::ExitCode;

use self::handoff::Assignment;
use crate::broker::BrokerBuilder;
use crate::exchange::{Error, ErrorKind};
use crate::harness::{InnerRun, Test, Verdict, is_inside_test, rerun};

/// Runs a `#[cassette]` function, with the setting `intercept` or without.
pub(crate) fn run_test(
    test: &Test,
    mut builder: BrokerBuilder,
    body: fn() -> ExitCode,
) -> Result<Verdict, Error> {
    if child::encloses_this_thread() {
        return run_nested(test, builder, body);
    }
    if is_inside_test() {
        // A child would have to make the outer test's calls again to get here.
        if builder.asks_to_intercept() {
            let report = "this function has `intercept`, and runs inside a test that has \
                          `intercept = false`. Remove one of the two.";
            return Err(Error::new(ErrorKind::Settings, report));
        }
        builder = builder.intercept(false);
    }
    match Assignment::from_env() {
        // A child is on its way to one function, and each other one has a process of its own.
        Some(assignment) if assignment.skips(test) => Ok(Verdict::Passed),
        _ if !builder.intercepts() => {
            rerun::run(test, builder, |broker| Ok(test.judge(broker, body)))
        }
        Some(assignment) => child::run(test, &assignment, builder, body),
        None => match parent::take_own_process(test, &builder)? {
            Some(launch) => child::run(test, &launch.assignment, builder, body),
            None => parent::run(test, &builder),
        },
    }
}

/// A function inside an intercepted test has that test's process, and is rehearsed as part of it.
fn run_nested(
    test: &Test,
    builder: BrokerBuilder,
    body: fn() -> ExitCode,
) -> Result<Verdict, Error> {
    let is_intercepted = builder.intercepts();
    let broker = test.broker(builder.rehearse(false))?;
    test.enlist(&broker)?;
    Ok(test.judge(&broker, || {
        let _inner = is_intercepted.then(|| InnerRun::start(&broker));
        body()
    }))
}
