//! Ending a client's TLS with a certificate for the host that it asks for.

use std::io;

use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::rustls::server::Acceptor;
use tokio_rustls::rustls::{self, AlertDescription};

use crate::intercept::blocked::Cause;
use crate::net::{Authority, Stream};

/// Gives the plain stream and the host's name, which is `host` unless the client names another.
pub(super) async fn accept(stream: Stream, host: &str) -> io::Result<(Stream, String)> {
    let start = LazyConfigAcceptor::new(Acceptor::default(), stream).await?;
    let name = start
        .client_hello()
        .server_name()
        .unwrap_or(host)
        .to_owned();
    let config = Authority::get().and_then(|authority| authority.impersonate(&name));
    let stream = start.into_stream(config.map_err(io::Error::other)?).await?;
    Ok((Box::new(stream), name))
}

/// Why a handshake has failed, unless the client has only left.
pub(super) fn cause_of(error: &io::Error) -> Option<Cause> {
    let inner = error.get_ref()?;
    Some(match inner.downcast_ref() {
        Some(rustls::Error::AlertReceived(
            AlertDescription::CloseNotify | AlertDescription::UserCanceled,
        )) => return None,
        // OpenSSL does not encrypt this alert, although TLS 1.3 does by then.
        Some(rustls::Error::AlertReceived(_) | rustls::Error::DecryptError) => Cause::Distrust,
        Some(rustls::Error::NoApplicationProtocol) => Cause::UnknownProtocol,
        None if error.kind() == io::ErrorKind::UnexpectedEof => return None,
        _ => Cause::Handshake(inner.to_string()),
    })
}
