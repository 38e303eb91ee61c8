//! Connections that have yet to make a call.
//!
//! One of them alone means nothing: pools open spares, and calls get cancelled. But if an endpoint
//! never gets a call, its client has failed in a way that the test may have swallowed.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use crate::host::durations::PORT_CHECK;
use crate::intercept::blocked::Cause;
use crate::intercept::endpoint::Endpoint;

/// The connections without a call, and the endpoints that have had one.
#[derive(Default)]
pub(super) struct Attempts {
    unproven: BTreeMap<AttemptId, Attempt>,
    called: HashSet<Endpoint>,
    opened: u64,
}

/// Names one connection in [`Attempts`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct AttemptId(u64);

/// A connection without a call.
struct Attempt {
    endpoint: Endpoint,
    /// What to report if it gets no further.
    cause: Cause,
    opened: Instant,
    lasted: Option<Duration>,
}

impl Attempts {
    pub(super) fn open(&mut self, endpoint: &Endpoint) -> AttemptId {
        self.opened += 1;
        let attempt = Attempt {
            endpoint: endpoint.clone(),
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

    /// The connection has been handed on, or reported.
    pub(super) fn resolve(&mut self, id: AttemptId) {
        let attempt = self.unproven.remove(&id);
        self.called.extend(attempt.map(|attempt| attempt.endpoint));
    }

    /// The connection is none of the cassette's business.
    pub(super) fn forget(&mut self, id: AttemptId) {
        self.unproven.remove(&id);
    }

    pub(super) fn was_called(&self, endpoint: &Endpoint) -> bool {
        self.called.contains(endpoint)
    }

    /// What is left when the test ends.
    pub(super) fn failures(&self) -> impl Iterator<Item = (&Endpoint, &Cause)> {
        self.unproven
            .values()
            .filter(|attempt| !attempt.is_port_check() && !self.was_called(&attempt.endpoint))
            .map(|attempt| (&attempt.endpoint, &attempt.cause))
    }
}

impl Attempt {
    /// Whether the client only wanted to know that a local server is up.
    fn is_port_check(&self) -> bool {
        let lasted = self.lasted.unwrap_or_else(|| self.opened.elapsed());
        self.cause == Cause::Silence
            && (self.endpoint.is_loopback() || self.endpoint.path.is_some())
            && lasted < PORT_CHECK
    }
}
