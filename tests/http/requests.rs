//! A request reaches the service as its client meant it.

use std::convert::Infallible;

use bytes::Bytes;
use http::{HeaderValue, Request, Response};
use http_body_util::Full;
use replay_runtime::Mode;
use replay_runtime::http::{Body, Layer, Listen};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tower::{Layer as _, ServiceExt, service_fn};

use crate::adapters::through_layer;
use crate::answer::Fetch;
use crate::support::reply::Reply;
use crate::support::tape::Tape;
use crate::support::tokens::{assert_hidden, opaque};
use crate::support::upstream::Upstream;

#[tokio::test]
async fn a_layer_that_is_allowed_live_keeps_the_length_of_a_body() {
    let api = Upstream::echo();
    let http = through_layer(Layer::new().allow_live());
    for request in [http.post(api.url("/")), http.get(api.url("/"))] {
        assert_eq!(request.body("hello").text().await, "hello");
    }
    assert!(
        api.seen()
            .iter()
            .all(|seen| seen.header("content-length") == Some("5")),
        "{:?}",
        api.seen()
    );
}

#[tokio::test]
async fn a_sensitive_header_stays_out_of_the_logs_of_inner_layers() {
    let mut token = HeaderValue::try_from(opaque(1)).unwrap();
    token.set_sensitive(true);
    let logging = service_fn(async |request: Request<Body>| {
        assert_hidden(format!("{request:?}"), &opaque(1), "the log");
        Ok::<_, Infallible>(Response::new(String::new()))
    });
    let request = Request::get("/")
        .header("authorization", token)
        .body(Full::<Bytes>::default())
        .unwrap();
    let layer = Layer::new().with_broker(Tape::new().broker(Mode::Record));
    assert_eq!(
        layer
            .layer(logging)
            .oneshot(request)
            .await
            .unwrap()
            .status(),
        200
    );
}

#[tokio::test]
async fn a_server_serves_old_patient_and_new_clients() {
    let api = Upstream::start(|seen| Reply::stream("text/event-stream").chunk(&seen.body).end());
    let tape = Tape::new();
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let server = Listen::new()
            .with_broker(broker.clone())
            .server(&api.url(""))
            .unwrap();
        for (version, expect) in [
            ("1.0", ""),
            ("1.1", "Expect: 100-continue\r\nConnection: close\r\n"),
        ] {
            let mut stream = TcpStream::connect(server.url().trim_start_matches("http://"))
                .await
                .unwrap();
            let head = format!("PUT / HTTP/{version}\r\nContent-Length: 5\r\n{expect}\r\n");
            stream.write_all(head.as_bytes()).await.unwrap();
            if !expect.is_empty() {
                let mut interim = [0; 25];
                stream.read_exact(&mut interim).await.unwrap();
                assert_eq!(&interim, b"HTTP/1.1 100 Continue\r\n\r\n");
            }
            let mut response = String::new();
            stream.write_all(b"hello").await.unwrap();
            stream.read_to_string(&mut response).await.unwrap();
            assert!(
                response.starts_with(&format!("HTTP/{version} 200")) && response.contains("hello"),
                "{response}"
            );
        }
        broker.finish().unwrap();
    }
    assert_eq!(api.seen().len(), 2);
}

#[tokio::test]
async fn the_cookies_of_an_http2_client_reach_the_service_in_one_header() {
    let api = Upstream::counter();
    let broker = Tape::new().broker(Mode::Record);
    let server = Listen::new()
        .with_broker(broker.clone())
        .server(&api.url(""))
        .unwrap();
    let client = hyper_util::client::legacy::Client::builder(hyper_util::rt::TokioExecutor::new());
    let request = Request::get(server.url())
        .header("cookie", "a=1")
        .header("cookie", "b=2")
        .body(String::new());
    client
        .clone()
        .http2_only(true)
        .build_http()
        .request(request.unwrap())
        .await
        .unwrap();
    assert_eq!(api.seen()[0].header("cookie"), Some("a=1; b=2"));
}
