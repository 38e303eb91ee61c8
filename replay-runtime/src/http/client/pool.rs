//! When a client keeps its connections.
//!
//! A new connection for each call shows whose call it is, holds a paused clock, and works from any
//! runtime. It also costs more than twice the call, which adds up only in a long replay.

use crate::broker::Broker;
use crate::broker::conditions::Question;
use crate::harness::has_had_inner_run;
use crate::host::paused_clock::is_paused;

/// The number of recorded HTTP calls from which a replay is long.
const MANY_CALLS: usize = 100;

/// Whether a client that is built now, for `broker`, may keep them. No other test can get hold of
/// it, since this one has a process to itself.
pub(super) fn may_keep_connections(broker: &Broker) -> bool {
    if broker.settings().intercept != Some(true) {
        return false;
    }
    if broker.goes_live() {
        note_inner_runs(broker);
        return false;
    }
    let entries = broker.replayable_entries().iter();
    let calls = entries.filter(|entry| entry.known_request().rules().is_http());
    calls.take(MANY_CALLS).count() == MANY_CALLS
        && broker.has_conditions()
        && !broker.has_condition(&inner_runs())
        && !has_had_inner_run()
        && !is_paused()
}

/// Whether the test runs a shared set-up or another `#[cassette]` function. On a kept connection,
/// their calls would be taken for the test's.
fn inner_runs() -> Question {
    Question::new("other cassettes", "this test")
}

/// Only the end of a recording shows that, so its replay has to be told.
fn note_inner_runs(broker: &Broker) {
    let test = broker.downgrade();
    broker.before_finish(move || {
        let is_long = |test: &Broker| test.count_calls() >= MANY_CALLS;
        if let Some(test) = test.upgrade().filter(is_long) {
            test.note_habit(inner_runs(), has_had_inner_run());
        }
    });
}
