//! Clients that know nothing of the library are recorded and replayed.

use std::convert::Infallible;
use std::net::SocketAddr;

use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY, lacks_filter};
use crate::support::authority::Authority;
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

/// Records `steps`, and replays them with no new connection. Each run must say `answer`.
#[track_caller]
pub fn round_trip(package: &Package, upstream: &Upstream, steps: &str, answer: &str) {
    package.script(RECORD, steps).passes().says(answer);
    let connections = upstream.connections();
    package.script(REPLAY, steps).passes().says(answer);
    assert_eq!(upstream.connections(), connections);
}

/// An HTTPS service for `localhost`, which the package trusts, and its URL.
pub fn https_service(package: &Package) -> (Upstream, String) {
    let authority = Authority::new();
    package.write("roots.pem", &authority.pem());
    let upstream = Upstream::https(authority.certify("localhost"), |_| Reply::text("secure"));
    let url = format!("https://localhost:{}/a", upstream.address().port());
    (upstream, url)
}

#[test]
fn a_tests_own_clients_threads_and_children_are_recorded() {
    if lacks_filter() {
        return;
    }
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

#[cfg(target_os = "linux")]
#[test]
fn https_is_recorded_and_the_real_service_is_verified() {
    let package = Package::new();
    let (upstream, url) = https_service(&package);
    let steps = format!("get {url}, child blocking {url}");
    round_trip(
        &package,
        &upstream,
        &steps,
        "get gave secure.\nchild gave secure.",
    );

    package.write("roots.pem", &Authority::new().pem());
    let log = package.script(RECORD, &format!("get {url}")).passes();
    log.says("get failed").says("invalid peer certificate");
}

#[test]
fn a_service_that_speaks_only_http2_is_recorded() {
    if lacks_filter() {
        return;
    }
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

#[test]
fn a_swallowed_call_that_was_not_recorded_fails_and_stays_offline() {
    let package = Package::new();
    let upstream = Upstream::counter();
    let steps = format!("get {}", upstream.url("/new"));
    package.script(REPLAY, &steps).fails().says("/new");
    assert!(upstream.seen().is_empty());
}

#[test]
fn an_unchanged_service_records_to_the_same_bytes_and_verifies() {
    let package = Package::new();
    let record = |mode| {
        let upstream = Upstream::start(|_| Reply::text("same"));
        package
            .script(mode, &format!("get {}", upstream.url("/a")))
            .passes();
        assert_eq!(upstream.seen().len(), 1);
        package.cassette()
    };
    assert_eq!(record(RECORD), record(RECORD));
    record("verify");
}

#[test]
fn the_users_own_proxy_is_the_way_to_the_service() {
    let package = Package::new();
    let service = Upstream::counter();
    let proxy = Upstream::start(|seen| Reply::text(format!("proxied {}", seen.target)));
    let url = service.url("/a");
    let mut run = package.script(RECORD, &format!("get {url}"));
    let log = run.env("http_proxy", proxy.url("")).passes();
    log.says(&format!("get gave proxied {url}."));
    assert_eq!(package.recorded(), ["GET /a"]);
}

#[test]
fn without_the_setting_nothing_is_intercepted() {
    let package = Package::new();
    package.set("intercept = false");
    let upstream = Upstream::counter();
    let steps = format!("get {}", upstream.url("/a"));
    package.script(REPLAY, &steps).passes().says("get gave 1.");
}
