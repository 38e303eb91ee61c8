//! Finding out what a real server's handshake is like.

use std::io;
use std::time::Instant;

use futures_util::future::BoxFuture;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tokio_rustls::rustls::Error;

use super::shown::{Demand, Refusal, Shown};
use crate::host::durations::LATE_ALERT;
use crate::net::handshake::Handshake;
use crate::net::trust::Identity;
use crate::net::{Dialer, Stream, rewind};

/// TLS's `handshake_failure`.
const GENERAL_ALERT: u8 = 40;

/// Shakes hands with any certificate, and shows none. Nothing is sent on the connection that this
/// gives until the client has accepted what it shows.
pub(super) async fn ask(
    real: BoxFuture<'_, io::Result<Stream>>,
    dialer: &Dialer,
    names: &[String],
    protocols: Vec<Vec<u8>>,
) -> (Shown, Option<Stream>) {
    let mut dialer = dialer.clone();
    dialer.accepts_any_certificate = true;
    dialer.identity = Identity::Shown(None);
    let (Ok(real), Ok(handshake)) = (real.await, Handshake::new(&dialer, names, protocols)) else {
        // The client's first call finds out why, and is recorded with that.
        return (Shown::default(), None);
    };
    let (findings, start) = (handshake.findings.clone(), Instant::now());
    let mut real = handshake.run(real).await;
    let mut shown = Shown {
        flaw: findings.flaw.get().copied(),
        protocol: findings.protocol.get().cloned(),
        ..Shown::default()
    };
    if findings.asks_for_certificate.get().is_none() {
        shown.refusal = real.as_ref().err().map(refusal_of);
        return (shown, real.ok());
    }
    // In TLS 1.3 the client's side is done before the server has judged it.
    if let Ok(mut stream) = real {
        let mut first = Vec::new();
        real = match timeout(start.elapsed() + LATE_ALERT, stream.read_buf(&mut first)).await {
            Ok(Ok(1..)) | Err(_) => Ok(rewind(stream, first)),
            Ok(_) => Err(io::ErrorKind::ConnectionAborted.into()),
        };
    }
    shown.demand = if real.is_ok() {
        Demand::Optional
    } else {
        Demand::Required
    };
    (shown, real.ok())
}

fn refusal_of(error: &io::Error) -> Refusal {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(Error::AlertReceived(alert)) => Refusal::Alert(u8::from(*alert)),
        Some(Error::InvalidMessage(_)) => Refusal::NotTls,
        Some(other) => {
            eprintln!("cassette: the handshake with a real server has failed: {other}");
            Refusal::Alert(GENERAL_ALERT)
        }
        None => Refusal::Closed,
    }
}
