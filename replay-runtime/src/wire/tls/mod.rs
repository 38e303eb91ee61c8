//! Ending a client's TLS as its real server would have.
//!
//! Only the client knows what it insists on. So it is shown what the real server has: a certificate
//! with the same flaw, the same protocol, the same demand for a certificate of its own, or the same
//! refusal. It then goes on or gives up, as it would have there.

mod clients;
mod real;
mod shown;

use std::io;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::io::AsyncReadExt;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::server::Acceptor;
use tokio_rustls::rustls::{self, AlertDescription};

use self::clients::AnyClient;
use self::shown::{HTTP1, Questions, Shown};
use crate::broker::WeakBroker;
use crate::net::handshake::Flaw;
use crate::net::trust::Identity;
use crate::net::{Authority, Dialer, Stream, rewind};

/// What to do about [`Ending::UnknownCertificate`].
pub(crate) const UNKNOWN_CERTIFICATE: &str = "The service wants the client's certificate, and only \
    its key can show that.\n  Name the PEM files of both in `client_certificates`. They are never stored.";

const HTTP2: &[u8] = b"h2";

/// A client that has begun its handshake.
pub(crate) struct Hello {
    stream: Stream,
    /// What has been read from the stream.
    bytes: Vec<u8>,
    /// The host that it asks for.
    pub(crate) name: Option<String>,
    protocols: Vec<Vec<u8>>,
}

/// The server that a client means to reach.
pub(crate) struct Server<'a> {
    pub(crate) broker: WeakBroker,
    /// The names that its certificate may have.
    pub(crate) names: Vec<String>,
    /// What the cassette calls it. Without that, it has no faults.
    pub(crate) label: Option<String>,
    /// Set if calls may go live.
    pub(crate) dialer: Option<Dialer>,
    /// Set if it is to be asked now: a connection on which TLS can start.
    pub(crate) real: Option<BoxFuture<'a, io::Result<Stream>>>,
}

/// A client that has finished its handshake.
pub(crate) struct Secured {
    pub(crate) stream: Stream,
    /// Accepts what the client has accepted, and shows what it has shown.
    pub(crate) dialer: Option<Dialer>,
    /// A connection to the real server, with such a handshake done.
    pub(crate) real: Option<Stream>,
}

/// Why a client got no further.
pub(crate) enum Ending {
    Left,
    /// It would not have with the real server either.
    AsWithoutUs,
    /// It has refused a certificate of ours that had no flaw.
    Distrust,
    /// It has shown a certificate that is not among `client_certificates`.
    UnknownCertificate,
    Other(String),
}

impl Hello {
    pub(crate) async fn read(mut stream: Stream) -> Result<Self, Ending> {
        let (mut acceptor, mut bytes) = (Acceptor::default(), Vec::new());
        let accepted = loop {
            let start = bytes.len();
            bytes.reserve(2048);
            if !matches!(stream.read_buf(&mut bytes).await, Ok(1..)) {
                return Err(Ending::Left);
            }
            let mut new = &bytes[start..];
            while !new.is_empty() {
                acceptor
                    .read_tls(&mut new)
                    .map_err(|error| Ending::Other(error.to_string()))?;
            }
            let accepted = acceptor
                .accept()
                .map_err(|(error, _)| Ending::Other(error.to_string()));
            if let Some(accepted) = accepted? {
                break accepted;
            }
        };
        let hello = accepted.client_hello();
        Ok(Self {
            name: hello.server_name().map(str::to_owned),
            protocols: hello
                .alpn()
                .into_iter()
                .flatten()
                .map(<[u8]>::to_vec)
                .collect(),
            stream,
            bytes,
        })
    }

    pub(crate) async fn answer(self, mut server: Server<'_>) -> Result<Secured, Ending> {
        let questions = Questions::new(&server.broker, server.label.as_deref());
        let is_asked = server.real.is_some();
        let (mut shown, mut real) = match (server.real.take(), &server.dialer) {
            (Some(real), Some(dialer)) => {
                let offered = questions.comparable(&self.protocols);
                let asking = real::ask(real, dialer, &server.names, offered);
                questions.noting_silence(asking).await
            }
            _ => (questions.recorded(), None),
        };
        let protocol = self.choose(shown.protocol.as_deref());
        // Only that is not what replay would choose by itself.
        shown.protocol.take_if(|_| protocol == self.choose(None));
        if is_asked {
            questions.note(&shown);
        }
        if let Some(refusal) = shown.refusal {
            refusal.give(self.stream).await;
            return Err(Ending::AsWithoutUs);
        }

        let stream = accept(
            rewind(self.stream, self.bytes),
            &server.names,
            &shown,
            protocol,
        );
        let stream = stream
            .await
            .map_err(|error| Ending::of(&error, &shown, &server.names));
        let stream = stream.inspect_err(|_| questions.note_client(is_asked, &shown, false))?;
        let certificate = stream
            .get_ref()
            .1
            .peer_certificates()
            .and_then(<[_]>::first);
        questions.note_client(is_asked, &shown, certificate.is_some());
        if let Some(dialer) = &mut server.dialer {
            let identity =
                certificate.map(|own| dialer.identity_of(own).ok_or(Ending::UnknownCertificate));
            // Where the server could not be asked, neither was the client.
            if is_asked || certificate.is_some() {
                dialer.identity = Identity::Shown(identity.transpose()?);
            }
            dialer.accepts_any_certificate = shown.flaw.is_some_and(Flaw::is_grave);
            real = real.filter(|_| certificate.is_none());
        }
        Ok(Secured {
            stream: Box::new(stream),
            dialer: server.dialer,
            real,
        })
    }

    /// The server's choice, or else HTTP/1 for any client that has it.
    fn choose(&self, servers: Option<&[u8]>) -> Option<Vec<u8>> {
        let mut liked = servers.into_iter().chain([HTTP1, HTTP2]);
        let liked = liked.find(|liked| self.protocols.iter().any(|own| own == liked));
        liked
            .map(<[u8]>::to_vec)
            .or(self.protocols.first().cloned())
    }
}

async fn accept(
    stream: Stream,
    names: &[String],
    shown: &Shown,
    protocol: Option<Vec<u8>>,
) -> io::Result<tokio_rustls::server::TlsStream<Stream>> {
    let clients = AnyClient::new(shown.demand).map(Arc::new);
    let config = clients.and_then(|clients| Authority::impersonate(names, shown.flaw, clients));
    let mut config = config.map_err(io::Error::other)?;
    config.alpn_protocols = protocol.into_iter().collect();
    TlsAcceptor::from(Arc::new(config)).accept(stream).await
}

impl Ending {
    fn of(error: &io::Error, shown: &Shown, names: &[String]) -> Self {
        if shown.flaw == Some(Flaw::Untrusted) {
            eprintln!(
                "cassette: the certificate of {} is not trusted. If the test has a root for it, \
                 add that to `extra_roots`.",
                names[0].escape_debug()
            );
        }
        let Some(inner) = error.get_ref() else {
            return if shown.flaw.is_some() {
                Self::AsWithoutUs
            } else {
                Self::Left
            };
        };
        match inner.downcast_ref() {
            _ if shown.flaw.is_some() => Self::AsWithoutUs,
            Some(rustls::Error::NoCertificatesPresented) => Self::AsWithoutUs,
            Some(rustls::Error::AlertReceived(
                AlertDescription::CloseNotify | AlertDescription::UserCanceled,
            )) => Self::Left,
            // OpenSSL does not encrypt this alert, although TLS 1.3 does by then.
            Some(rustls::Error::AlertReceived(_) | rustls::Error::DecryptError) => Self::Distrust,
            None if error.kind() == io::ErrorKind::UnexpectedEof => Self::Left,
            _ => Self::Other(inner.to_string()),
        }
    }
}
