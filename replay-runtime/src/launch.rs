//! Where the code of `#[cassette]` enters. It joins the harness with `intercept`, an adapter.

use std::process::ExitCode;

use crate::broker::BrokerBuilder;
use crate::harness::rerun::selection::exit_if_listing;
use crate::harness::{Test, Verdict};
#[cfg(feature = "intercept")]
use crate::intercept::run_test;

/// Runs a `#[cassette]` test, whose options `configure` applies.
#[track_caller]
pub fn launch(test: Test, configure: fn(BrokerBuilder) -> BrokerBuilder, body: fn() -> ExitCode) {
    exit_if_listing();
    let builder = test.builder().map(configure);
    let verdict = builder.and_then(|builder| run_test(&test, builder, body));
    test.conclude(verdict.unwrap_or_else(Verdict::from));
}

#[cfg(not(feature = "intercept"))]
fn run_test(
    test: &Test,
    builder: BrokerBuilder,
    body: fn() -> ExitCode,
) -> Result<Verdict, crate::Error> {
    if builder.intercepts() {
        let report = "the setting `intercept` needs the Cargo feature of that name:\n  \
                      cargo add --dev replay-runtime --features intercept";
        return Err(crate::Error::new(crate::ErrorKind::Settings, report));
    }
    crate::harness::rerun::run(test, builder, |broker| Ok(test.judge(broker, body)))
}
