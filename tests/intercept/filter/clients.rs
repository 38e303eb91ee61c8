//! HTTP clients that ignore the proxy variables.

use std::convert::Infallible;
use std::net::SocketAddr;

use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY, round_trip};
use crate::support::upstream::Upstream;

pub fn a_tests_own_clients_threads_and_children_are_recorded() {
    let package = Package::new();
    let upstream = Upstream::counter();
    let url = upstream.url("");
    let address = upstream.address();
    let steps = format!("get {url}/a, blocking {url}/b, raw {address}, child get {url}/c");
    let answers = "get gave 1.\nblocking gave 2.\nraw gave 3.\nchild gave 4.";
    round_trip(&package, &upstream, &steps, answers);
    assert_eq!(
        package.recorded(),
        ["GET /a", "GET /b", "GET /raw", "GET /c"]
    );
}

pub fn a_service_that_speaks_only_http2_is_recorded() {
    let package = Package::new();
    let runtime = Runtime::new().unwrap();
    let steps = format!("http2 http://{}/a", runtime.block_on(start_http2_service()));
    package
        .script(RECORD, &steps)
        .passes()
        .says("gave HTTP/2.0");
    drop(runtime);
    package
        .script(REPLAY, &steps)
        .passes()
        .says("gave HTTP/2.0");
}

async fn start_http2_service() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let service = service_fn(async |request: http::Request<_>| {
        Ok::<_, Infallible>(http::Response::new(format!("{:?}", request.version())))
    });
    tokio::spawn(async move {
        let stream = TokioIo::new(listener.accept().await.unwrap().0);
        let server = http2::Builder::new(TokioExecutor::new());
        server.serve_connection(stream, service).await
    });
    address
}
