//! What an adapter reads from a service, as the broker takes it.

use futures_util::stream::{StreamExt, TryStreamExt};

use crate::broker::answer::{Answer, Source};
use crate::broker::handle::Broker;
use crate::exchange::{Error, Request, TransportError, TransportErrorKind};

impl Broker {
    /// A fault in the midst of `chunks` fails the test, and ends the answer for the caller.
    pub(crate) fn source(&self, request: &Request, chunks: Answer) -> Source {
        let broker = self.clone();
        let request = request.clone();
        let as_failure = move |error: Error| match error.transport() {
            Some(failure) => failure.clone(),
            None => TransportError::new(
                TransportErrorKind::Other,
                broker.fault_in(&request, &error).to_string(),
            ),
        };
        chunks.map_err(as_failure).boxed()
    }
}
