//! Serving HTTP on a listener's connections.

use futures_util::future::{BoxFuture, FutureExt};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::http::BoxError;
use crate::http::body::Body;

/// An error closes the connection.
pub(crate) type Handled = Result<http::Response<Body>, BoxError>;

/// Serves HTTP/1 or HTTP/2 on one connection.
pub(crate) fn serve<F>(
    io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handle: impl Fn(http::Request<Incoming>) -> F + Send + 'static,
) -> BoxFuture<'static, ()>
where
    F: Future<Output = Handled> + Send + 'static,
{
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().auto_date_header(false);
    builder.http2().auto_date_header(false);
    // A connection ends in an error when its client leaves, and when a failure is replayed.
    builder
        .serve_connection_with_upgrades(TokioIo::new(io), service_fn(handle))
        .into_owned()
        .map(drop)
        .boxed()
}
