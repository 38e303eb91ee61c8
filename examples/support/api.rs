//! A small HTTP server on loopback, which stands in for a real API. Your own tests need nothing
//! like it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

type Handler = dyn Fn(Request<Bytes>) -> Response<String> + Send + Sync;

/// Serves on a thread of its own until it is dropped.
pub struct Api {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Api {
    pub fn start(
        handler: impl Fn(Request<Bytes>) -> Response<String> + Send + Sync + 'static,
    ) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        listener
            .set_nonblocking(true)
            .expect("a non-blocking socket");
        let address = listener.local_addr().expect("a bound socket");
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_io()
                .build()
                .expect("a runtime");
            runtime.spawn(serve(listener, Arc::new(handler)));
            let _ = runtime.block_on(stopped);
        });
        Self {
            address,
            running: Some((stop, thread)),
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().expect("the server's thread");
        }
    }
}

/// A response with a JSON body.
pub fn json(status: u16, body: &serde_json::Value) -> Response<String> {
    let response = Response::builder()
        .status(status)
        .header("content-type", "application/json");
    response.body(body.to_string()).expect("a valid status")
}

async fn serve(listener: std::net::TcpListener, handler: Arc<Handler>) {
    let listener = TcpListener::from_std(listener).expect("a socket for tokio");
    while let Ok((stream, _)) = listener.accept().await {
        let handler = handler.clone();
        let service = service_fn(move |request| answer(request, handler.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn answer(
    request: Request<Incoming>,
    handler: Arc<Handler>,
) -> hyper::Result<Response<String>> {
    let (head, body) = request.into_parts();
    Ok(handler(Request::from_parts(
        head,
        body.collect().await?.to_bytes(),
    )))
}
