//! A client that used TLS while recording must use it in replay, since its server may refuse plain
//! text.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::broker::Broker;
use crate::broker::conditions::Question;
use crate::exchange::{Error, ErrorKind};

/// Watches the intercepted clients of one server.
pub(super) struct Encryption {
    /// What the cassette calls the server.
    server: String,
    /// It is cleared by the first client that fails the test, so that a pool gives one report.
    is_required: AtomicBool,
}

impl Encryption {
    /// `is_turned_off` says whether this machine is set up to reach the server without TLS.
    pub(super) fn new(
        broker: &Broker,
        server: String,
        is_turned_off: impl FnOnce() -> bool,
    ) -> Self {
        let is_required =
            !broker.goes_live() && broker.has_condition(&question(&server)) && !is_turned_off();
        Self {
            server,
            is_required: is_required.into(),
        }
    }

    pub(super) fn see_client(&self, broker: &Broker, has_tls: bool) {
        if broker.goes_live() {
            broker.note_habit(question(&self.server), has_tls);
        } else if !has_tls && self.is_required.swap(false, Ordering::SeqCst) {
            let report = format!(
                "cassette miss: a client of {} connected with TLS while recording, and now \
                 without\n\n  If that is right, record again with RECORD=1.",
                self.server.escape_debug()
            );
            broker.fault(Error::new(ErrorKind::Miss, report));
        }
    }
}

fn question(server: &str) -> Question {
    Question::new("encrypted", server)
}
