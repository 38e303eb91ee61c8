//! A connection's way from its first bytes to an adapter, or to a report.

use std::collections::HashSet;
use std::io::Cursor;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use super::attempts::{AttemptId, Attempts};
use super::sniff::{self, Speech};
use super::web::{Destination, Web};
use super::{direct, tls};
use crate::harness::LiveFunction;
use crate::host::durations::{FIRST_BYTES, FIRST_BYTES_OF_A_FUNCTION};
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::{Expectation, Rules};
use crate::net::Stream;
use crate::wire::{self, Intercepted};

/// Serves all of one test's intercepted connections.
pub(in crate::intercept) struct Dispatcher {
    pub(in crate::intercept) rules: Arc<Rules>,
    web: Arc<Web>,
    stand_ins: Intercepted,
    attempts: Mutex<Attempts>,
}

/// A connection whose protocol is not known yet.
struct Arrival {
    id: AttemptId,
    stream: Stream,
    /// What has been read from the stream.
    first_bytes: Vec<u8>,
    destination: Destination,
}

impl Dispatcher {
    pub(in crate::intercept) fn new(rules: Rules) -> Arc<Self> {
        let rules = Arc::new(rules);
        Arc::new_cyclic(|this: &std::sync::Weak<Self>| {
            let this = this.clone();
            let serve_tunnel = move |stream, endpoint, expectation| {
                if let Some(this) = this.upgrade() {
                    tokio::spawn(this.serve(stream, endpoint, expectation));
                }
            };
            Self {
                web: Arc::new(Web::new(rules.clone(), serve_tunnel)),
                rules,
                stand_ins: Intercepted::default(),
                attempts: Mutex::default(),
            }
        })
    }

    /// Serves a connection that was meant for `endpoint`.
    pub(in crate::intercept) fn serve(
        self: Arc<Self>,
        stream: Stream,
        endpoint: Endpoint,
        expectation: Expectation,
    ) -> BoxFuture<'static, ()> {
        let arrival = Arrival {
            id: self.attempts().open(&endpoint),
            stream,
            first_bytes: Vec::new(),
            destination: Destination::plain(endpoint),
        };
        async move { self.dispatch(arrival, expectation).await }.boxed()
    }

    /// Serves a client that takes us for its HTTP proxy.
    pub(in crate::intercept) fn serve_as_proxy(&self, stream: Stream) -> BoxFuture<'static, ()> {
        self.web.clone().serve(stream, None)
    }

    /// Fails the test for each endpoint that was connected to, and never got a call.
    pub(in crate::intercept) fn report_failed_attempts(&self) {
        self.rules.check_closed_ports();
        let mut reported = HashSet::new();
        for (endpoint, cause) in self.attempts().failures() {
            // Replay may cancel a call sooner than the recording did.
            let may_be_cancelled =
                *cause != Cause::UnknownProtocol && self.rules.is_recorded(endpoint);
            if !may_be_cancelled && reported.insert(endpoint) {
                block(&self.rules.broker, endpoint, cause);
            }
        }
    }

    async fn dispatch(&self, mut arrival: Arrival, expectation: Expectation) {
        if LiveFunction::is_running() && !self.may_be_http(&mut arrival).await {
            return self.let_through(arrival).await;
        }
        let Some(mut speech) = self.listen_to(&mut arrival).await else {
            return;
        };
        let offers_http = speech == Speech::Tls && sniff::offers_http(&arrival.first_bytes);
        if expectation == Expectation::Database && (speech == Speech::Http || offers_http) {
            let endpoint = &arrival.destination.endpoint;
            if endpoint.path.is_none() {
                self.rules.note_port(endpoint.port, false);
            }
            return self.attempts().forget(arrival.id);
        }
        if speech == Speech::Tls {
            let Some(decrypted) = self.decrypt(arrival).await else {
                return;
            };
            arrival = decrypted;
            let Some(inner) = self.listen_to(&mut arrival).await else {
                return;
            };
            speech = inner;
        }
        self.attempts().resolve(arrival.id);
        let stream = rewind(arrival.stream, arrival.first_bytes);
        let destination = arrival.destination;
        match speech {
            Speech::Http => self.web.clone().serve(stream, Some(destination)).await,
            Speech::Wire(name) => {
                if let Some(serving) = self.serve_wire(name, destination, stream) {
                    serving.await;
                }
            }
            Speech::Tls | Speech::Unknown => {
                block(
                    &self.rules.broker,
                    &destination.endpoint,
                    &Cause::UnknownProtocol,
                );
            }
        }
    }

    fn serve_wire(
        &self,
        name: &str,
        destination: Destination,
        stream: Stream,
    ) -> Option<BoxFuture<'static, ()>> {
        let broker = self.rules.broker.upgrade()?;
        let endpoint = destination.endpoint.real();
        let service =
            self.stand_ins
                .service(&broker, wire::named(name)?, endpoint, destination.tls_name);
        Some(service.map_err(|error| broker.fault(error)).ok()?(stream))
    }

    /// An HTTP connection is pooled, and may carry the test's own calls later.
    async fn may_be_http(&self, arrival: &mut Arrival) -> bool {
        match self.read_for(FIRST_BYTES_OF_A_FUNCTION, arrival).await {
            Heard::Speech(Speech::Http) => true,
            Heard::Speech(Speech::Tls) => sniff::offers_http(&arrival.first_bytes),
            _ => false,
        }
    }

    /// A recorded function has opened this connection, and replay does not run the function.
    async fn let_through(&self, arrival: Arrival) {
        self.attempts().forget(arrival.id);
        if let Ok(server) = direct::dial(&arrival.destination.endpoint).await {
            direct::splice(rewind(arrival.stream, arrival.first_bytes), server).await;
        }
    }

    /// Gives `None` if the client leaves, or waits for us to speak.
    async fn listen_to(&self, arrival: &mut Arrival) -> Option<Speech> {
        loop {
            match self.read_for(FIRST_BYTES, arrival).await {
                Heard::Speech(speech) => return Some(speech),
                Heard::Nothing if self.is_spare(arrival) => {}
                Heard::Nothing | Heard::End => {
                    self.attempts().close(arrival.id);
                    return None;
                }
            }
        }
    }

    /// Whether a silent connection is one that an HTTP client keeps for later.
    fn is_spare(&self, arrival: &Arrival) -> bool {
        let endpoint = &arrival.destination.endpoint;
        self.rules.is_recorded(endpoint) || self.attempts().was_called(endpoint)
    }

    async fn read_for(&self, patience: Duration, arrival: &mut Arrival) -> Heard {
        loop {
            if let Some(speech) = sniff::recognize(&arrival.first_bytes) {
                return Heard::Speech(speech);
            }
            if !arrival.first_bytes.is_empty() {
                self.attempts().suspect(arrival.id, Cause::UnknownProtocol);
            }
            arrival.first_bytes.reserve(4096);
            match timeout(patience, arrival.stream.read_buf(&mut arrival.first_bytes)).await {
                Ok(Ok(1..)) => {}
                Ok(_) => return Heard::End,
                Err(_) => return Heard::Nothing,
            }
        }
    }

    async fn decrypt(&self, arrival: Arrival) -> Option<Arrival> {
        let Arrival {
            id, destination, ..
        } = arrival;
        self.attempts().suspect(id, Cause::LeftAfterHandshake);
        let stream = rewind(arrival.stream, arrival.first_bytes);
        match tls::accept(stream, &destination.endpoint.host).await {
            Ok((stream, name)) => Some(Arrival {
                id,
                stream,
                first_bytes: Vec::new(),
                destination: Destination::secure(destination.endpoint, name),
            }),
            Err(error) => {
                let cause = tls::cause_of(&error)?;
                self.attempts().resolve(id);
                block(&self.rules.broker, &destination.endpoint, &cause);
                None
            }
        }
    }

    fn attempts(&self) -> MutexGuard<'_, Attempts> {
        self.attempts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Puts back the bytes that have been read from a stream.
fn rewind(stream: Stream, read: Vec<u8>) -> Stream {
    let (reader, writer) = tokio::io::split(stream);
    Box::new(tokio::io::join(Cursor::new(read).chain(reader), writer))
}

/// The outcome of waiting for a client's first bytes.
enum Heard {
    Speech(Speech),
    /// Not enough, so far.
    Nothing,
    /// The client has left.
    End,
}
