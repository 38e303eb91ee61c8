//! The calls as a replaying client makes them, and the answers that it must get.

use replay_runtime::{Request, Response, TransportError, TransportErrorKind};
use serde_json::json;

use crate::support::messages::{
    EVENTS, FORM, JSON, chunked, get, multipart, ok, plain, post, request, typed, upload,
};
use crate::support::play::Call;

pub fn bodies() -> Vec<Call> {
    let query = Request::new("sql", "QUERY", "shop")
        .with_header("role", "reader")
        .with_body("SELECT 1\n");
    let function = Request::new("call", "add", "").with_body("[1,2]");
    vec![
        (
            post("/compact?b=2&a=%C3%A9&a=1", r#"{"z":1.50,"a":["é",null]}"#),
            ok(r#"{"z":1.50,"a":["\u00e9",{}]}"#),
        ),
        (
            get("/spaced%2fjson").with_header("range", "bytes=0-"),
            ok(r#"{"a": 1, "b": [2, 3]}"#),
        ),
        (get("/two-spaces"), ok("{\n  \"a\": [\n    1\n  ]\n}\n")),
        (get("/four-spaces"), ok("{\n    \"a\": []\n}")),
        (get("/tabs"), ok("{\n\t\"a\": 1\n}\n")),
        (get("/odd-json"), ok("{\"z\": 1,  \"a\":2}")),
        (
            upload("/form", FORM, "b=x+y&a=1"),
            plain("one\r\ntwo\n\tthree"),
        ),
        (
            multipart("B", &[("title", "Cat"), ("size", "2")]),
            plain("one line"),
        ),
        (
            upload("/binary", "image/png", b"\x00\xff\xc3\x28"),
            typed("image/png", b"\x89PNG\x00"),
        ),
        (
            request("HEAD", "/headers"),
            Response::new()
                .with_status(200)
                .with_header("x-a", b"caf\xe9")
                .with_header("x-b", "2")
                .with_header("x-b", "1"),
        ),
        (
            Request::new("http", "GET", "http://127.0.0.1:41001/self"),
            plain("http://127.0.0.1:41001/next"),
        ),
        (query, Response::new().with_chunk("1")),
        (function, Response::new().with_chunk("3")),
    ]
}

pub fn streams() -> Vec<Call> {
    let grpc = chunked(
        "application/grpc",
        [b"\0\0\0\0\x02\x08\x01", b"\0\0\0\0\x02\x08\xff"],
    );
    vec![
        (
            get("/events"),
            chunked(
                EVENTS,
                [
                    "event: a\ndata: {\"n\":1}\n\n",
                    ": é\r\n\r\n",
                    "data: [DONE]\n\n",
                ],
            ),
        ),
        (
            get("/lines"),
            chunked("application/x-ndjson", ["{\"n\":1}\n", "[2]\n"]),
        ),
        (
            upload("/shop.Tea/List", "application/grpc", [0; 5]),
            grpc.with_trailer("grpc-status", "0"),
        ),
        (
            Request::new("queue", "SUBSCRIBE", "orders"),
            Response::new()
                .with_chunk("a")
                .with_chunk("")
                .with_chunk("b"),
        ),
    ]
}

pub fn failures() -> Vec<Call> {
    use TransportErrorKind::{Cancelled, CutShort, Incomplete, Other, Refused, Reset, TimedOut};
    let start = |kind| {
        if matches!(kind, CutShort | Incomplete) {
            typed(JSON, "{\"a")
        } else {
            Response::new()
        }
    };
    let failure = |kind: TransportErrorKind| {
        start(kind).with_error(TransportError::new(kind, format!("it was {kind:?}")))
    };
    [
        Refused, Reset, CutShort, TimedOut, Other, Cancelled, Incomplete,
    ]
    .map(|kind| (get("/flaky"), failure(kind)))
    .into()
}

pub fn placeholders() -> Vec<Call> {
    let issued = ok(json!({"access_token": "REDACTED_access_token_1", "password": 0}));
    let issued = issued.with_header("set-cookie", "sid=REDACTED_sid_1; Secure");
    vec![
        (
            post(
                "/login?api_key=any",
                json!({"password": "any", "idempotency_key": "any"}),
            ),
            issued,
        ),
        (
            get("/s/REDACTED_access_token_1").with_header("authorization", "Bearer any"),
            plain("Ada"),
        ),
        (
            get("/bot/REDACTED_SHOP_KEY"),
            plain("").with_header("date", "Thu, 01 Jan 1970 00:00:00 GMT"),
        ),
        (
            get("/keys/REDACTED_ANY").with_header("x-request-id", "any"),
            plain("valid"),
        ),
    ]
}

pub fn sealed() -> Vec<Call> {
    let admit = post("/patients?ward=7", r#"{"name":"Ada"}"#).with_header("authorization", "any");
    vec![
        (admit, ok(r#"{"id":1}"#)),
        (
            Request::new("redis", "GET", "bed:7").with_header("db", "2"),
            plain("free"),
        ),
    ]
}
