//! A connection's way from its first bytes to an adapter, or to a report.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use futures_util::future::{BoxFuture, FutureExt};

use super::arrival::{Arrival, Connection, Heard};
use super::attempts::{AttemptId, Attempts};
use super::direct;
use super::greeters::{Greeters, Place};
use super::sniff::{self, Speech};
use super::web::{Destination, Web};
use crate::harness::LiveFunction;
use crate::host::durations::{FIRST_BYTES, FIRST_BYTES_OF_A_FUNCTION, SILENCE};
use crate::host::lock;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::failure::Failure;
use crate::intercept::rules::{Expectation, Rules};
use crate::intercept::scopes::Scopes;
use crate::net::Stream;
use crate::wire::tls::{self, Ending, Hello};
use crate::wire::{self, Intercepted, Reached};

/// Serves all of one test's intercepted connections.
pub(in crate::intercept) struct Dispatcher {
    pub(in crate::intercept) scopes: Arc<Scopes>,
    stand_ins: Intercepted,
    greeters: Greeters,
    attempts: Mutex<Attempts>,
}

impl Dispatcher {
    pub(in crate::intercept) fn new(scopes: Arc<Scopes>) -> Arc<Self> {
        Arc::new(Self {
            scopes,
            stand_ins: Intercepted::default(),
            greeters: Greeters::default(),
            attempts: Mutex::default(),
        })
    }

    pub(in crate::intercept) fn serve(
        self: Arc<Self>,
        stream: Stream,
        connection: Connection,
    ) -> BoxFuture<'static, ()> {
        #[cfg(unix)]
        if connection.expectation == Expectation::OwnServer {
            return super::own_server::serve(self.scopes.broker(), stream, connection.endpoint)
                .boxed();
        }
        let is_real = connection.real.is_some();
        let id = lock(&self.attempts).open(self.scopes.current(), &connection.endpoint, is_real);
        async move { self.dispatch(id, stream, connection).await }
            .map(drop)
            .boxed()
    }

    /// Serves a client that takes us for its HTTP proxy.
    pub(in crate::intercept) fn serve_as_proxy(
        self: Arc<Self>,
        stream: Stream,
    ) -> BoxFuture<'static, ()> {
        self.serve_web(stream, None, None)
    }

    fn serve_web(
        self: Arc<Self>,
        stream: Stream,
        destination: Option<Destination>,
        real: Option<Stream>,
    ) -> BoxFuture<'static, ()> {
        let scopes = self.scopes.clone();
        let serve_tunnel =
            Arc::new(move |stream, connection| self.clone().serve(stream, connection));
        Web::serve(scopes, serve_tunnel, stream, destination, real)
    }

    /// Fails the test for each endpoint that was connected to, and never got a call.
    pub(in crate::intercept) fn finish(&self) {
        let mut reported = HashSet::new();
        for (endpoint, cause) in lock(&self.attempts).failures() {
            if reported.insert(endpoint) {
                block(&self.scopes.test.broker, endpoint, cause);
            }
        }
        self.scopes.test.finish();
    }

    async fn dispatch(
        self: Arc<Self>,
        id: AttemptId,
        stream: Stream,
        connection: Connection,
    ) -> Option<()> {
        let endpoint = connection.endpoint;
        let mut arrival = Arrival::new(stream, connection.real);
        if LiveFunction::is_running() && !may_be_http(&mut arrival).await {
            // Replay does not run the function that has opened this connection.
            lock(&self.attempts).forget(id);
            let (client, real) = arrival.into_streams();
            let real = match real {
                Some(real) => real,
                None => direct::dial(&endpoint).await.ok()?,
            };
            direct::splice(client, real).await;
            return Some(());
        }
        let mut speech = self
            .find_protocol(id, &mut arrival, &endpoint, false)
            .await?;
        let rules = self.scopes.current();
        let offers_http = speech == Speech::Tls && sniff::offers_http(&arrival.first_bytes);
        if connection.expectation == Expectation::Database
            && (speech == Speech::Http || offers_http)
        {
            rules.note(&endpoint, 0, Some(Failure::REFUSED));
            lock(&self.attempts).forget(id);
            return None;
        }

        let mut destination = Destination {
            endpoint,
            tls_names: None,
            dialer: rules.dialer(),
        };
        if speech == Speech::Tls {
            arrival = self.decrypt(id, arrival, &mut destination, &rules).await?;
            speech = self
                .find_protocol(id, &mut arrival, &destination.endpoint, true)
                .await?;
        }
        lock(&self.attempts).forget(id);
        self.scopes.current().note_call(&destination.endpoint);
        let (stream, real) = arrival.into_streams();
        match speech {
            Speech::Http => self.serve_web(stream, Some(destination), real).await,
            Speech::Wire(name) => self.serve_wire(name, destination, stream, real)?.await,
            Speech::Tls | Speech::Unknown => {
                self.block(id, &destination.endpoint, &Cause::UnknownProtocol);
            }
        }
        Some(())
    }

    fn serve_wire(
        &self,
        name: &str,
        destination: Destination,
        stream: Stream,
        real: Option<Stream>,
    ) -> Option<impl Future<Output = ()> + use<>> {
        let broker = self.scopes.broker().upgrade()?;
        let place = destination.place_of_real();
        let reached = Reached {
            endpoint: destination.endpoint.real(),
            has_tls: destination.tls_names.is_some(),
            names: destination
                .tls_names
                .unwrap_or_else(|| destination.endpoint.names()),
            dialer: destination.dialer.filter(|_| broker.goes_live()),
        };
        let service = self.stand_ins.service(&broker, wire::named(name)?, reached);
        let (service, opened) = service.map_err(|error| broker.fault(error)).ok()?;
        let offer = real.map(|real| opened.offer(place, real));
        Some(service(stream).map(|()| drop(offer)))
    }

    async fn find_protocol(
        &self,
        id: AttemptId,
        arrival: &mut Arrival,
        endpoint: &Endpoint,
        has_tls: bool,
    ) -> Option<Speech> {
        let (rules, place) = (self.scopes.current(), Place { endpoint, has_tls });
        let expected = (!arrival.has_real_server()).then(|| self.greeters.expect(&rules, place));
        let speech = match expected.flatten() {
            Some((name, silence)) if arrival.stays_silent(silence).await => Speech::Wire(name),
            _ => self.listen(id, arrival, endpoint).await?,
        };
        self.greeters.note(&self.scopes.current(), place, speech);
        Some(speech)
    }

    /// Gives `None` if the client leaves, or waits for a greeting that we can't give.
    async fn listen(
        &self,
        id: AttemptId,
        arrival: &mut Arrival,
        endpoint: &Endpoint,
    ) -> Option<Speech> {
        loop {
            let rules = self.scopes.current();
            // A database may be anywhere, and its clients may connect long before they log in.
            let patience = if rules.has_database {
                SILENCE
            } else {
                FIRST_BYTES
            };
            let heard = arrival.listen(patience).await;
            if !arrival.first_bytes.is_empty() && !matches!(heard, Heard::Speech(_)) {
                lock(&self.attempts).suspect(id, Cause::UnknownProtocol);
            }
            match heard {
                Heard::Speech(speech) => return Some(speech),
                Heard::Nothing if rules.is_recorded(endpoint) || rules.was_called(endpoint) => {
                    continue;
                }
                Heard::Greeting(speech @ Speech::Wire(_)) => {
                    if rules.was_called(endpoint) || !arrival.leaves().await {
                        return Some(speech);
                    }
                    lock(&self.attempts).close(id)
                }
                Heard::Greeting(_) if arrival.takes_greeting().await => {
                    self.block(id, endpoint, &Cause::Greeting)
                }
                Heard::Greeting(_) | Heard::Nothing | Heard::End => lock(&self.attempts).close(id),
            }
            return None;
        }
    }

    async fn decrypt(
        &self,
        id: AttemptId,
        arrival: Arrival,
        destination: &mut Destination,
        rules: &Rules,
    ) -> Option<Arrival> {
        let endpoint = &destination.endpoint;
        let (stream, real) = arrival.into_streams();
        let shake_hands = async {
            let hello = Hello::read(stream).await?;
            let names = hello
                .name
                .clone()
                .map_or_else(|| endpoint.names(), |own| vec![own]);
            let named = Endpoint::new(&names[0], endpoint.port);
            let server = tls::Server {
                broker: rules.broker.clone(),
                names: names.clone(),
                label: Some(rules.name_of(&named, endpoint)),
                dialer: destination.dialer.take(),
                real: real.map(|real| async { Ok(real) }.boxed()),
            };
            Ok((hello.answer(server).await?, names))
        };
        let cause = match shake_hands.await {
            Ok((secured, names)) => {
                lock(&self.attempts).suspect(id, Cause::LeftAfterHandshake);
                destination.tls_names = Some(names);
                destination.dialer = secured.dialer;
                return Some(Arrival::new(secured.stream, secured.real));
            }
            Err(Ending::Left) => {
                lock(&self.attempts).suspect(id, Cause::LeftAfterHandshake);
                return None;
            }
            Err(Ending::AsWithoutUs) => {
                lock(&self.attempts).forget(id);
                return None;
            }
            Err(Ending::Distrust) => Cause::Distrust,
            Err(Ending::UnknownCertificate) => Cause::UnknownCertificate,
            Err(Ending::Other(error)) => Cause::Handshake(error),
        };
        self.block(id, endpoint, &cause);
        None
    }

    fn block(&self, id: AttemptId, endpoint: &Endpoint, cause: &Cause) {
        lock(&self.attempts).forget(id);
        block(&self.scopes.broker(), endpoint, cause);
    }
}

/// An HTTP connection is pooled, and may carry the test's own calls later.
async fn may_be_http(arrival: &mut Arrival) -> bool {
    match arrival.listen(FIRST_BYTES_OF_A_FUNCTION).await {
        Heard::Speech(Speech::Http) => true,
        Heard::Speech(Speech::Tls) => sniff::offers_http(&arrival.first_bytes),
        _ => false,
    }
}
