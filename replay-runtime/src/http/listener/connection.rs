//! Serving HTTP on a listener's connections.

use std::io::Cursor;

use futures_util::future::{BoxFuture, FutureExt};
use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};

use crate::http::BoxError;
use crate::http::body::Body;

/// An error closes the connection.
pub(crate) type Handled = Result<http::Response<Body>, BoxError>;

/// How an HTTP/2 connection starts.
const PREFACE: &[u8] = b"PRI * HTTP/2.0";

/// Serves HTTP/1 or HTTP/2 on one connection.
pub(crate) fn serve<F>(
    io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handle: impl Fn(http::Request<Incoming>) -> F + Send + 'static,
) -> BoxFuture<'static, ()>
where
    F: Future<Output = Handled> + Send + 'static,
{
    // hyper-util tells the two apart too, but its older versions always add a `date` header.
    let serving = async move {
        let (mut reader, writer) = tokio::io::split(io);
        let mut start = Vec::with_capacity(1024);
        while start.len() < PREFACE.len() && PREFACE.starts_with(&start) {
            if reader.read_buf(&mut start).await? == 0 {
                return Ok(());
            }
        }
        let is_http2 = start.starts_with(PREFACE);
        let io = TokioIo::new(tokio::io::join(Cursor::new(start).chain(reader), writer));
        let service = service_fn(handle);
        if is_http2 {
            let mut http2 = http2::Builder::new(TokioExecutor::new());
            http2.auto_date_header(false);
            http2.serve_connection(io, service).await?;
        } else {
            let mut http1 = http1::Builder::new();
            http1.auto_date_header(false);
            http1.serve_connection(io, service).with_upgrades().await?;
        }
        Ok::<_, BoxError>(())
    };
    // A connection ends in an error when its client leaves, and when a failure is replayed.
    serving.map(drop).boxed()
}
