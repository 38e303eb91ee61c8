//! Which broker gets a client's call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::announce;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, ErrorKind};

/// What a client knows about its broker.
#[derive(Clone)]
pub(crate) struct Binding {
    pub(crate) given: Option<Broker>,
    pub(crate) allows_live: bool,
    /// The broker of the test that built the client.
    builder: Option<WeakBroker>,
    /// Another test has used the client, so a call from an unknown thread could be either's.
    is_shared: Arc<AtomicBool>,
}

pub(crate) enum Destination {
    Broker(Broker),
    /// The real service, with nothing recorded.
    Live,
}

impl Default for Binding {
    fn default() -> Self {
        let builder = Broker::current().as_ref().map(Broker::downgrade);
        Self {
            given: None,
            allows_live: false,
            builder,
            is_shared: Arc::default(),
        }
    }
}

impl Binding {
    pub(crate) fn destination(&self) -> Result<Destination, Error> {
        if let Some(given) = &self.given {
            // Inside one of its own live calls, the broker is current as a nested handle.
            let nested = given
                .goes_live()
                .then(Broker::current)
                .flatten()
                .filter(|current| current.is(&given.downgrade()));
            return Ok(Destination::Broker(nested.unwrap_or_else(|| given.clone())));
        }
        if let Some(current) = Broker::current() {
            if !self
                .builder
                .as_ref()
                .is_some_and(|builder| current.is(builder))
            {
                self.is_shared.store(true, Ordering::Relaxed);
            }
            return Ok(Destination::Broker(current));
        }
        let error = match (&self.builder, self.is_shared.load(Ordering::Relaxed)) {
            (None, false) if self.allows_live => return Ok(Destination::Live),
            (Some(builder), false) => {
                match builder.upgrade().filter(|broker| !broker.is_finished()) {
                    Some(broker) => return Ok(Destination::Broker(broker)),
                    None => Error::new(
                        ErrorKind::NoBroker,
                        "call refused: the test that built this client has ended. Nothing was sent.",
                    ),
                }
            }
            _ => no_broker("this call"),
        };
        // There is no test to fail, and the caller may swallow the error.
        announce(&error);
        Err(error)
    }
}

pub(crate) fn no_broker(subject: &str) -> Error {
    let report = format!(
        "call refused: {subject} belongs to no running test with a cassette. Nothing was sent.\n\n  \
         Put #[cassette] on the test. In a thread, or on a runtime that tests share, say which test it belongs to:\n    \
         std::thread::spawn(replay_runtime::bind(|| …))\n    \
         runtime.spawn(async {{ … }}.in_cassette())"
    );
    Error::new(ErrorKind::NoBroker, report)
}

impl fmt::Debug for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding")
            .field("broker", &self.given)
            .field("allows_live", &self.allows_live)
            .finish_non_exhaustive()
    }
}
