//! Messages that are stored as their fields give the same bytes back.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use replay_runtime::http::Layer;
use replay_runtime::{ErrorKind, Mode, Request};
use tower::{Layer as _, ServiceExt};

use crate::support::messages::upload;
use crate::support::protobuf::{bytes, framed, message, number};
use crate::support::tape::Tape;
use crate::support::upstream::Upstream;

const NAMED: &str = include_str!("../../frozen/format3/protobuf/named.json");
const NUMBERED: &str = include_str!("../../frozen/format3/protobuf/numbered.json");

/// The names came from reflection. Only they show that field 2 is a password.
#[tokio::test]
async fn a_named_field_is_known_for_a_secret() {
    let server = Upstream::counter();
    let log_in = async |name| {
        let broker = Tape::new().holding(NAMED).broker(Mode::Replay);
        let client = Client::builder(TokioExecutor::new()).build_http();
        let service = Layer::new().with_broker(broker.clone()).layer(client);
        let login = framed([bytes(1, name), bytes(2, "another-Password-1")]);
        let request = http::Request::post(server.url("/auth.Auth/Login"))
            .header("content-type", "application/grpc")
            .body(Full::new(Bytes::from(login)));
        let response = service.oneshot(request.unwrap()).await.unwrap();
        let reply = response.into_body().collect().await.unwrap().to_bytes();
        broker.finish().map(|_| reply)
    };
    let reply = framed([message(1, [number(3, 5)]), bytes(2, "REDACTED_token_1")]);
    assert_eq!(log_in("root").await.unwrap(), reply);
    assert_eq!(log_in("guest").await.unwrap_err().kind(), ErrorKind::Miss);
    assert_eq!(server.connections(), 0);
}

/// A field of each form that a cassette has.
fn fields(count: u64) -> Vec<Vec<u8>> {
    vec![
        number(1, count),
        number(2, u64::MAX),
        bytes(3, "Grüße"),
        bytes(4, [0, 255]),
        message(5, [bytes(1, "team")]),
        message(5, [bytes(1, "tier")]),
        [&[6 << 3 | 5][..], &1.5_f32.to_le_bytes()].concat(),
        [&[7 << 3 | 1][..], &2.25_f64.to_le_bytes()].concat(),
        [&[8 << 3 | 5][..], &7_u32.to_le_bytes()].concat(),
        [&[9 << 3 | 1][..], &9_u64.to_le_bytes()].concat(),
    ]
}

fn requests(fields: Vec<Vec<u8>>) -> [Request; 2] {
    let bare = upload("/items", "application/x-protobuf", fields.concat());
    let stream = [framed(fields), framed([number(1, 2)])].concat();
    [bare, upload("/shop.Stock/Add", "application/grpc", stream)]
}

#[test]
fn numbered_fields_match_in_any_order_and_with_no_other_value() {
    let tape = Tape::new().holding(NUMBERED);
    let mut swapped = fields(1);
    swapped.swap(0, 2);
    let run = tape.replay(requests(swapped)).passed();
    assert_eq!(run.answer(0).body(), fields(7).concat());
    assert_eq!(run.answer(1).body(), framed(fields(8)));
    for request in requests(fields(2)) {
        tape.replay([request]).failed(ErrorKind::Miss);
    }
}
