//! Where the code of `#[cassette]` enters. It joins the harness with `intercept`, an adapter.

use std::process::ExitCode;

use crate::broker::BrokerBuilder;
use crate::exchange::Error;
use crate::harness::{Test, Verdict};
#[cfg(feature = "intercept")]
use crate::intercept::run_test as run_intercepted;

/// Runs a `#[cassette]` test, whose options `configure` applies.
#[track_caller]
pub fn launch(test: Test, configure: fn(BrokerBuilder) -> BrokerBuilder, body: fn() -> ExitCode) {
    let run = |builder: BrokerBuilder| -> Result<Verdict, Error> {
        if builder.intercepts() {
            return run_intercepted(&test, builder, body);
        }
        crate::harness::rerun::run(&test, builder, |broker| Ok(test.judge(broker, body)))
    };
    let verdict = test.builder().map(configure).and_then(run);
    test.conclude(verdict.unwrap_or_else(Verdict::from));
}

#[cfg(not(feature = "intercept"))]
fn run_intercepted(_: &Test, _: BrokerBuilder, _: fn() -> ExitCode) -> Result<Verdict, Error> {
    let report = "the setting `intercept` needs the Cargo feature of that name:\n  \
                  cargo add --dev replay-runtime --features intercept";
    Err(Error::new(crate::exchange::ErrorKind::Settings, report))
}
