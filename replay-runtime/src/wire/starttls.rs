//! Answering a client that asks to go from plain text to TLS.
//!
//! Under `intercept`, only the client knows whether it insists on TLS. So it is told if the real
//! server has none, and otherwise shown that server's handshake.

use std::io;
use std::sync::Arc;

use futures_util::FutureExt;

use super::real_server::{RealServer, Tls};
use super::stand_in::StandIn;
use super::tls::{self, Ending, Hello};
use crate::broker::conditions::Question;
use crate::exchange::{Error, ErrorKind};
use crate::net::{Authority, Stream};

const ACTION: &str = "STARTTLS";
const ABSENT: &str = "none";

/// One connection's way to TLS, and to the real server.
pub(super) struct StartTls<'a> {
    stand_in: &'a StandIn,
    /// What the cassette calls the server. One that was given by its URL has the TLS that the URL
    /// asks for, whatever its client does.
    label: Option<String>,
    /// Whether the client has TLS by now.
    pub(super) is_on: bool,
    /// A connection on which the real server has agreed to TLS.
    agreed: Option<Stream>,
    /// With as much TLS as the client has been shown. Replay has none.
    pub(super) real_server: Option<RealServer>,
}

impl<'a> StartTls<'a> {
    pub(super) fn new(stand_in: &'a StandIn, protocol: &'static str) -> Self {
        Self {
            stand_in,
            label: stand_in.is_intercepted.then(|| stand_in.label(protocol)),
            is_on: stand_in.has_tls,
            agreed: None,
            real_server: stand_in.real_server.clone(),
        }
    }

    /// Whether to agree to TLS. Without a TLS provider there is no certificate.
    pub(super) async fn is_offered(&mut self) -> bool {
        !self.is_absent().await.unwrap_or(false) && Authority::get().is_ok()
    }

    /// Whether to offer TLS, where the server does that unasked. `has_tls` is what the real one
    /// has said. A client that was given a stand-in's URL needs none, and might not trust ours.
    pub(super) fn passes_on_offer(&self, has_tls: Option<bool>) -> bool {
        let (Some(label), Ok(broker)) = (&self.label, self.stand_in.broker()) else {
            return false;
        };
        let question = Question::new(ACTION, label);
        let has_tls = match has_tls {
            Some(has_tls) => {
                broker.note_condition(question, (!has_tls).then(|| ABSENT.to_owned()));
                has_tls
            }
            None => broker.recorded_condition(&question).is_none(),
        };
        has_tls && Authority::get().is_ok()
    }

    /// Ends the client's TLS, where the real server has agreed to it on `real`. Gives that with
    /// its own TLS too, unless another connection is needed to show the client's certificate.
    pub(super) async fn accept_beside(
        &mut self,
        client: Stream,
        real: Option<Stream>,
    ) -> io::Result<(Stream, Option<Stream>)> {
        self.agreed = real;
        let client = self.accept(client).await?;
        let own = self
            .real_server
            .as_ref()
            .filter(|server| server.offer.is_some());
        Ok((
            client,
            own.and_then(|server| server.dialer.opened.take(None)),
        ))
    }

    async fn is_absent(&mut self) -> Option<bool> {
        let question = Question::new(ACTION, self.label.as_ref()?);
        let Some(server) = &mut self.real_server else {
            return Some(
                self.stand_in
                    .broker()
                    .ok()?
                    .recorded_condition(&question)
                    .is_some(),
            );
        };
        let (stream, has_tls) = server.ask_for_tls().await.ok()?;
        self.agreed = has_tls.then_some(stream);
        let outcome = (!has_tls).then(|| ABSENT.to_owned());
        self.stand_in
            .broker()
            .ok()?
            .note_condition(question, outcome);
        Some(!has_tls)
    }

    /// Ends the client's TLS.
    pub(super) async fn accept(&mut self, stream: Stream) -> io::Result<Stream> {
        let broker = self.stand_in.broker().map_err(io::Error::other)?;
        let hello = Hello::read(stream)
            .await
            .map_err(|_| io::ErrorKind::ConnectionAborted)?;
        let names = hello
            .name
            .clone()
            .map_or_else(|| self.stand_in.names.clone(), |own| vec![own]);
        let mirrored = self.real_server.as_mut().filter(|_| self.label.is_some());
        let server = tls::Server {
            broker: broker.downgrade(),
            names: names.clone(),
            label: self.label.clone(),
            dialer: mirrored.as_ref().map(|server| server.dialer.clone()),
            real: self
                .agreed
                .take()
                .map(|stream| async { Ok(stream) }.boxed()),
        };
        drop(broker);
        let secured = hello.answer(server).await.map_err(|ending| {
            if let (Ending::UnknownCertificate, Ok(broker)) = (ending, self.stand_in.broker()) {
                let report = format!(
                    "blocked: {}\n\n  {}",
                    names[0].escape_debug(),
                    tls::UNKNOWN_CERTIFICATE
                );
                broker.fault(Error::new(ErrorKind::Blocked, report));
            }
            io::ErrorKind::ConnectionAborted
        })?;
        if let Some((server, dialer)) = mirrored.zip(secured.dialer) {
            server.names = names;
            server.tls = Tls::Verified;
            server.dialer = dialer;
            if let Some(stream) = secured.real {
                // It is for this client's login alone.
                server.dialer.opened = Default::default();
                server.offer = Some(Arc::new(server.dialer.opened.offer(None, stream)));
            }
        }
        self.is_on = true;
        Ok(secured.stream)
    }
}
