//! Connections that have yet to make a call.
//!
//! One of them alone means nothing: pools open spares, and calls get cancelled. But if an endpoint
//! never gets a call, its client may have failed in a way that the test has swallowed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::host::durations::PORT_CHECK;
use crate::intercept::blocked::Cause;
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::Rules;

/// The connections without a call.
#[derive(Default)]
pub(super) struct Attempts {
    unproven: BTreeMap<AttemptId, Attempt>,
    opened: u64,
}

/// Names one connection in [`Attempts`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct AttemptId(u64);

/// A connection without a call.
struct Attempt {
    rules: Arc<Rules>,
    endpoint: Endpoint,
    /// The real server has taken it, so replay will know that there was one.
    is_real: bool,
    /// What to report if it gets no further.
    cause: Cause,
    opened: Instant,
    lasted: Option<Duration>,
}

impl Attempts {
    pub(super) fn open(
        &mut self,
        rules: Arc<Rules>,
        endpoint: &Endpoint,
        is_real: bool,
    ) -> AttemptId {
        self.opened += 1;
        let attempt = Attempt {
            rules,
            endpoint: endpoint.clone(),
            is_real,
            cause: Cause::Silence,
            opened: Instant::now(),
            lasted: None,
        };
        self.unproven.insert(AttemptId(self.opened), attempt);
        AttemptId(self.opened)
    }

    pub(super) fn suspect(&mut self, id: AttemptId, cause: Cause) {
        if let Some(attempt) = self.unproven.get_mut(&id) {
            attempt.cause = cause;
        }
    }

    pub(super) fn close(&mut self, id: AttemptId) {
        if let Some(attempt) = self.unproven.get_mut(&id) {
            attempt.lasted = Some(attempt.opened.elapsed());
        }
    }

    /// The connection has been handed on or reported, or is none of the cassette's business.
    pub(super) fn forget(&mut self, id: AttemptId) {
        self.unproven.remove(&id);
    }

    /// What is left when the test ends.
    pub(super) fn failures(&self) -> impl Iterator<Item = (&Endpoint, &Cause)> {
        let failed = self
            .unproven
            .values()
            .filter(|attempt| !attempt.is_harmless());
        failed.map(|attempt| (&attempt.endpoint, &attempt.cause))
    }
}

impl Attempt {
    fn is_harmless(&self) -> bool {
        let lasted = self.lasted.unwrap_or_else(|| self.opened.elapsed());
        // The client may only have wanted to know that a server is up.
        let is_port_check = self.is_real || (self.endpoint.is_local() && lasted < PORT_CHECK);
        // Replay may cancel a call sooner than the recording did.
        let may_be_cancelled =
            self.cause != Cause::UnknownProtocol && self.rules.is_recorded(&self.endpoint);
        (self.cause == Cause::Silence && is_port_check)
            || may_be_cancelled
            || self.rules.was_called(&self.endpoint)
    }
}
