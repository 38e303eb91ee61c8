//! A server that offers reflection tells the names of its fields, and a login then needs no setting.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use replay_runtime::http::Layer;
use replay_runtime::{Broker, Mode};
use tokio::net::TcpListener;
use tower::{Layer as _, ServiceExt};

use crate::support::protobuf::{bytes, framed, message, number};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits, holds};
use crate::support::tokens::opaque;

type Paths = Arc<Mutex<Vec<String>>>;

fn field(name: &str, position: u64, type_name: &str) -> Vec<u8> {
    let kind = if type_name.is_empty() { 9 } else { 11 };
    message(
        2,
        [
            bytes(1, name),
            number(3, position),
            number(5, kind),
            bytes(6, type_name),
        ],
    )
}

/// Its second file comes only when it is asked for.
fn descriptor(question: &[u8]) -> Vec<u8> {
    let file = if holds(question, "head.proto") {
        vec![
            bytes(1, "head.proto"),
            message(4, [bytes(1, "Head"), field("revision", 3, "")]),
        ]
    } else {
        let login = message(
            2,
            [
                bytes(1, "Login"),
                bytes(2, ".auth.Request"),
                bytes(3, ".auth.Reply"),
            ],
        );
        vec![
            bytes(1, "auth.proto"),
            bytes(2, "auth"),
            bytes(3, "head.proto"),
            message(
                4,
                [
                    bytes(1, "Request"),
                    field("name", 1, ""),
                    field("password", 2, ""),
                ],
            ),
            message(
                4,
                [
                    bytes(1, "Reply"),
                    field("head", 1, ".Head"),
                    field("token", 2, ""),
                ],
            ),
            message(6, [bytes(1, "Auth"), login]),
        ]
    };
    framed([message(4, [message(1, file)])])
}

/// Has only the older version of reflection.
async fn start(revision: u64, paths: Paths) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let answer = move |request: http::Request<Incoming>| {
        let path = request.uri().path().to_owned();
        assert!(!request.headers().contains_key("protobuf-names"));
        paths.lock().unwrap().push(path.clone());
        async move {
            let question = request.into_body().collect().await.unwrap().to_bytes();
            let body = match path.split('/').nth(1).unwrap() {
                "auth.Auth" => framed([
                    message(1, [number(3, revision)]),
                    bytes(2, opaque(revision)),
                ]),
                "grpc.reflection.v1alpha.ServerReflection" => descriptor(&question),
                _ => Vec::new(),
            };
            let response = http::Response::builder().header("content-type", "application/grpc");
            Ok::<_, Infallible>(response.body(Full::new(Bytes::from(body))).unwrap())
        }
    };
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
            let service = hyper::service::service_fn(answer.clone());
            tokio::spawn(server.serve_connection(TokioIo::new(stream), service));
        }
    });
    origin
}

async fn log_in(broker: &Broker, origin: &str, password: &str) -> Bytes {
    let transport = Client::builder(TokioExecutor::new())
        .http2_only(true)
        .build_http();
    let request = http::Request::post(format!("{origin}/auth.Auth/Login"))
        .header("content-type", "application/grpc");
    let request = request.body(Full::new(Bytes::from(framed([
        bytes(1, "root"),
        bytes(2, password),
    ]))));
    let service = Layer::new().with_broker(broker.clone()).layer(transport);
    let response = service.oneshot(request.unwrap()).await.unwrap();
    assert!(!response.headers().contains_key("protobuf-names"));
    response.into_body().collect().await.unwrap().to_bytes()
}

#[tokio::test]
async fn a_login_records_and_replays_with_no_setting_and_the_server_is_asked_once() {
    let (tape, paths) = (Tape::new(), Paths::default());
    let origin = start(5, paths.clone()).await;
    let broker = tape.broker(Mode::Record);
    for _ in 0..2 {
        assert!(holds(
            log_in(&broker, &origin, "tulip-Garden-77").await,
            opaque(5)
        ));
    }
    broker.finish().unwrap();
    assert_mentions(
        tape.text(),
        &[
            r#""1 name": "root""#,
            r#""2 password": "REDACTED""#,
            r#""3 revision": 5"#,
        ],
    );
    assert_omits(
        tape.contents(),
        &["tulip", &opaque(5), "protobuf-names", "reflection"],
    );
    assert_eq!(tape.cassette().check(&Default::default()), []);
    let asked = std::mem::take(&mut *paths.lock().unwrap());
    assert_eq!((asked.len(), &asked[0][..]), (5, "/auth.Auth/Login"));

    let broker = tape.broker(Mode::Replay);
    for _ in 0..2 {
        let reply = log_in(&broker, &origin, "another-Password-1").await;
        assert_eq!(
            reply,
            framed([message(1, [number(3, 5)]), bytes(2, "REDACTED_token_1")])
        );
    }
    broker.finish().unwrap();
    assert!(paths.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_selector_takes_a_fields_name_or_its_number() {
    for selector in ["$.head.revision", "$.1.3", "$..revision"] {
        let tape = Tape::new().with(move |builder| builder.volatile([selector]));
        for (revision, is_saved) in [(5, true), (6, false)] {
            let (broker, origin) = (
                tape.broker(Mode::Record),
                start(revision, Paths::default()).await,
            );
            log_in(&broker, &origin, "tulip-Garden-77").await;
            assert_eq!(broker.finish().unwrap().saved(), is_saved, "{selector}");
        }
    }
}
