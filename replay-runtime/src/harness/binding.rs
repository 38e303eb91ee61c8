//! Which broker gets a client's call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::announce::announce;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, ErrorKind};

/// What a client knows about its broker.
#[derive(Clone)]
pub(crate) struct Binding {
    pub(crate) given: Option<Broker>,
    pub(crate) allows_live: bool,
    /// The broker of the test that built the client.
    creator: Option<WeakBroker>,
    /// Another test has used the client, so a call from an unknown thread could be either's.
    is_shared: Arc<AtomicBool>,
}

/// Where a call goes.
pub(crate) enum Destination {
    Broker(Broker),
    /// The real service, with nothing recorded.
    Live,
}

impl Default for Binding {
    fn default() -> Self {
        let creator = Broker::current().as_ref().map(Broker::downgrade);
        Self {
            given: None,
            allows_live: false,
            creator,
            is_shared: Arc::default(),
        }
    }
}

impl Binding {
    pub(crate) fn destination(&self) -> Result<Destination, Error> {
        if let Some(given) = &self.given {
            return Ok(Destination::Broker(handle_of(given)));
        }
        if let Some(current) = Broker::current() {
            let is_creator = self
                .creator
                .as_ref()
                .is_some_and(|creator| current.is(creator));
            if !is_creator {
                self.is_shared.store(true, Ordering::Relaxed);
            }
            return Ok(Destination::Broker(current));
        }
        // There is no test to fail, and the caller may swallow the error.
        self.without_a_test().inspect_err(|error| announce(error))
    }

    /// Where a call goes from a thread or task that belongs to no test.
    fn without_a_test(&self) -> Result<Destination, Error> {
        if self.is_shared.load(Ordering::Relaxed) {
            return Err(no_broker("this call"));
        }
        match self.creator.as_ref().map(WeakBroker::upgrade) {
            None if self.allows_live => Ok(Destination::Live),
            None => Err(no_broker("this call")),
            Some(Some(broker)) if !broker.is_finished() => Ok(Destination::Broker(broker)),
            Some(_) => Err(Error::new(
                ErrorKind::NoBroker,
                "call refused: the test that built this client has ended. Nothing was sent.",
            )),
        }
    }
}

/// The handle to call `given` through. During one of its live calls, that is the nested handle
/// which is current, so that the inner call is known to be part of the outer one.
fn handle_of(given: &Broker) -> Broker {
    if given.goes_live()
        && let Some(current) = Broker::current()
        && current.is(&given.downgrade())
    {
        return current;
    }
    given.clone()
}

pub(crate) fn no_broker(subject: &str) -> Error {
    let report = format!(
        "call refused: {subject} belongs to no running test with a cassette. Nothing was sent.\n\
         \n  \
         Put #[cassette] on the test. In a thread, or on a runtime that tests share, say \
         which test it belongs to:\n    \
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
