//! A listener's own thread, so that it serves blocking clients and any runtime's alike.

use std::io;
use std::net::TcpListener;
use std::pin::pin;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, select};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::http::BoxError;
use crate::http::body::Body;

/// How long to wait after a failed accept, which mostly means that file descriptors have run out.
const BACKOFF: Duration = Duration::from_millis(10);

/// An error closes the connection.
pub(super) type Handled = Result<http::Response<Body>, BoxError>;

/// Serves each connection with `handle`, until the broker's run ends.
pub(super) fn accept<F>(
    broker: &Broker,
    socket: TcpListener,
    handle: impl Fn(http::Request<Incoming>) -> F + Clone + Send + 'static,
) -> Result<(), Error>
where
    F: Future<Output = Handled> + Send + 'static,
{
    let ((stop, stopped), (fail, failed)) = (oneshot::channel::<()>(), mpsc::channel());
    let run = move || {
        let Ok((runtime, socket)) = prepare(socket).map_err(|error| fail.send(error)) else {
            return;
        };
        drop(fail);
        let accepting = async move {
            loop {
                match socket
                    .accept()
                    .await
                    .and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream))
                {
                    Ok(stream) => drop(tokio::spawn(serve(stream, handle.clone()))),
                    Err(_) => tokio::time::sleep(BACKOFF).await,
                }
            }
        };
        runtime.block_on(async { drop(select(stopped, pin!(accepting)).await) });
        // A name lookup can't be cancelled, and must not hold up the test.
        runtime.shutdown_background();
    };
    let started = thread::Builder::new()
        .name("cassette-listener".into())
        .spawn(run);
    let started = started.and_then(|thread| failed.recv().map_or(Ok(thread), Err));
    let thread = started
        .map_err(|error| Error::new(ErrorKind::Io, format!("can't start a listener: {error}")))?;
    broker.hold(Running(Some((stop, thread))));
    Ok(())
}

fn prepare(socket: TcpListener) -> io::Result<(Runtime, tokio::net::TcpListener)> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    socket.set_nonblocking(true)?;
    let socket = runtime.block_on(async { socket.try_into() })?;
    Ok((runtime, socket))
}

/// Serves HTTP/1 or HTTP/2 on one connection.
pub(super) fn serve<F>(
    io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handle: impl Fn(http::Request<Incoming>) -> F + Send + 'static,
) -> BoxFuture<'static, ()>
where
    F: Future<Output = Handled> + Send + 'static,
{
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().auto_date_header(false);
    builder.http2().auto_date_header(false);
    // A connection ends in an error when its client leaves, and when a recorded failure is replayed.
    builder
        .serve_connection_with_upgrades(TokioIo::new(io), service_fn(handle))
        .into_owned()
        .map(drop)
        .boxed()
}

struct Running(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Drop for Running {
    fn drop(&mut self) {
        let Some((stop, thread)) = self.0.take() else {
            return;
        };
        drop(stop);
        // A call in flight may have held the last handle to the broker.
        if thread.thread().id() != thread::current().id() {
            let _ = thread.join();
        }
    }
}
