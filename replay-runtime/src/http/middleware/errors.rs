//! reqwest's errors, to a cassette and back.
//!
//! Retry code asks a `reqwest::Error` what it is, and that type has no constructor. So replay gets
//! a real one, from a client of its own that fails in the same way against a socket of its own.

use std::net::Ipv4Addr;
use std::pin::pin;
use std::thread;
use std::time::Duration;

use futures_util::future::{Either, select};
use once_cell::sync::OnceCell;
use reqwest_middleware::Error;
use reqwest_middleware::reqwest::{self, Url};
use tokio::net::TcpListener;
use tokio::runtime;

use crate::exchange::TransportError;
use crate::exchange::TransportErrorKind::{
    self, Cancelled, CutShort, Other, Refused, Reset, TimedOut,
};
use crate::http::BoxError;
use crate::http::live::failure::classify;

pub(super) fn for_cassette(error: &Error) -> TransportError {
    match error {
        Error::Reqwest(error) => classify(error, if error.is_request() { Reset } else { Other }),
        Error::Middleware(error) => TransportError::new(Other, error.to_string()),
    }
}

/// `original` is the live call's own error, if there was one.
pub(super) fn for_caller(failure: TransportError, original: Option<Error>, url: Url) -> Error {
    if let Some(original) =
        original.filter(|original| failure.kind() != Other && for_cassette(original) == failure)
    {
        return original;
    }
    // On a runtime of its own, since the caller's may have no sockets, or a paused clock that jumps
    // when it waits.
    let kind = failure.kind();
    let imitation = thread::spawn(move || {
        runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(imitate(kind))
    });
    match imitation.join() {
        Ok(Ok(Some(error))) => error.with_url(url).into(),
        _ => Error::middleware(failure),
    }
}

async fn imitate(kind: TransportErrorKind) -> Result<Option<reqwest::Error>, BoxError> {
    let timeout = match kind {
        // Nothing can listen on port 0.
        Refused => return Ok(client()?.get("http://127.0.0.1:0").send().await.err()),
        TimedOut | Cancelled => Some(Duration::ZERO),
        Reset | CutShort => None,
        _ => return Ok(None),
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let request = client()?.get(format!("http://{}", listener.local_addr()?));
    if let Some(timeout) = timeout {
        return Ok(request.timeout(timeout).send().await.err());
    }
    let hang_up = async {
        let (stream, _) = listener.accept().await?;
        stream.readable().await
    };
    Ok(match select(pin!(request.send()), pin!(hang_up)).await {
        Either::Left((result, _)) => result.err(),
        Either::Right((hung_up, sending)) => hung_up.map(|()| sending)?.await.err(),
    })
}

fn client() -> Result<&'static reqwest::Client, BoxError> {
    static CLIENT: OnceCell<reqwest::Client> = OnceCell::new();
    CLIENT.get_or_try_init(|| {
        let builder = reqwest::Client::builder()
            .no_proxy()
            .pool_max_idle_per_host(0);
        // With our TLS features on, reqwest may have no provider of its own.
        #[cfg(feature = "reqwest")]
        let builder = builder.tls_backend_preconfigured(crate::net::loopback_tls::client_config()?);
        Ok(builder.build()?)
    })
}
