//! When a client keeps its connections.
//!
//! A new connection for each call shows whose call it is, holds a paused clock, and works from any
//! runtime. It also costs more than twice the call, which adds up only in a long replay.

use crate::broker::Broker;
use crate::harness::innermost;
use crate::host::paused_clock::is_paused;

/// The number of recorded HTTP calls from which a replay is long.
const MANY_CALLS: usize = 100;

/// Whether a client that is built now, for `broker`, may keep them. No other test can get hold of
/// it, since this one has a process to itself.
pub(super) fn may_keep_connections(broker: &Broker) -> bool {
    let entries = broker.replayable_entries().iter();
    let calls = entries.filter(|entry| entry.known_request().rules().is_http());
    broker.settings().intercept == Some(true)
        && !broker.goes_live()
        && calls.take(MANY_CALLS).count() == MANY_CALLS
        && innermost().is_none()
        && !is_paused()
}
