use std::borrow::Cow;
use std::fmt::Debug;
use std::hash::Hash;
use std::io;

use bytes::Bytes;
use replay_runtime::{
    Error, ErrorKind, Headers, Request, Response, ResponseChunk, TransportError,
    TransportErrorKind, printable,
};

use crate::{implements, signatures};

signatures! {
    Request::new => fn(String, &'static str, String) -> Request;
    Request::with_header => fn(Request, String, Vec<u8>) -> Request;
    Request::with_headers => fn(Request, Headers) -> Request;
    Request::with_body => fn(Request, Vec<u8>) -> Request;
    Request::with_target => fn(Request, String) -> Request;
    [Request::protocol, Request::action, Request::target] => [fn(&Request) -> &str; 3];
    Request::headers => fn(&Request) -> &Headers;
    Request::body => fn(&Request) -> &Bytes;

    Response::new => fn() -> Response;
    Response::with_status => fn(Response, u16) -> Response;
    [Response::with_header, Response::with_trailer] => [fn(Response, String, Vec<u8>) -> Response; 2];
    Response::with_chunk => fn(Response, Vec<u8>) -> Response;
    Response::with_error => fn(Response, TransportError) -> Response;
    Response::status => fn(&Response) -> Option<u16>;
    [Response::headers, Response::trailers] => [fn(&Response) -> &Headers; 2];
    Response::chunks => fn(&Response) -> &[Bytes];
    Response::body => fn(&Response) -> Bytes;
    Response::error => fn(&Response) -> Option<&TransportError>;

    |status, headers| ResponseChunk::Head { status, headers } => fn(Option<u16>, Headers) -> ResponseChunk;
    [ResponseChunk::Data, ResponseChunk::data] => [fn(Bytes) -> ResponseChunk; 2];
    ResponseChunk::Trailers => fn(Headers) -> ResponseChunk;

    Error::new => fn(ErrorKind, String) -> Error;
    Error::kind => fn(&Error) -> ErrorKind;
    Error::transport => fn(&Error) -> Option<&TransportError>;
    TransportError::new => fn(TransportErrorKind, String) -> TransportError;
    TransportError::kind => fn(&TransportError) -> TransportErrorKind;
    TransportError::message => fn(&TransportError) -> &str;
    printable => fn(&str) -> Cow<'_, str>;
}

implements! {
    Request, Response, ResponseChunk, Headers, Error, TransportError => [Clone + Debug + Eq + Send + Sync];
    Response, Headers => [Default];
    Error, TransportError => [std::error::Error];
    Error, io::Error => [From<TransportError>];
    TransportError => [From<io::Error>];
    ErrorKind, TransportErrorKind => [Copy + Debug + Eq + Hash];
}

#[test]
fn headers_keep_their_order_and_take_names_in_any_case() {
    let mut headers: Headers = [("Accept", "a"), ("X-Id", "1")].into_iter().collect();
    headers.append("ACCEPT", b"b");
    assert_eq!(headers.get("aCCept"), Some(&b"a"[..]));
    headers.remove("x-ID");
    assert_eq!(
        headers.iter().collect::<Vec<_>>(),
        [("accept", &b"a"[..]), ("accept", b"b")]
    );
    assert!(!headers.is_empty() && Headers::new().is_empty());
}

#[test]
fn each_kind_keeps_its_name() {
    use ErrorKind::*;
    let kinds = [
        [
            Miss,
            Unused,
            OutOfOrder,
            Incomplete,
            PolicyMismatch,
            VersionMismatch,
            Admission,
            Credentials,
            Checkpoint,
            Placeholder,
            Secret,
        ],
        [
            Uninspectable,
            Limit,
            Drift,
            MissingCassette,
            Corrupt,
            Io,
            Settings,
            NoBroker,
            NoResponder,
            Serde,
            Transport,
        ],
    ];
    assert_eq!(
        kinds.map(|kinds| kinds.map(ErrorKind::as_str).join(" ")),
        [
            "miss unused out-of-order incomplete policy-mismatch version-mismatch admission credentials checkpoint placeholder secret",
            "uninspectable limit drift missing-cassette corrupt io settings no-broker no-responder serde transport",
        ]
    );
    assert_eq!(Blocked.as_str(), "blocked");
}

#[test]
fn a_transport_error_keeps_its_name_and_becomes_the_io_error_that_retry_code_expects() {
    use TransportErrorKind::*;
    for (kind, name, io_kind) in [
        (Refused, "refused", io::ErrorKind::ConnectionRefused),
        (Reset, "reset", io::ErrorKind::ConnectionReset),
        (CutShort, "cut-short", io::ErrorKind::UnexpectedEof),
        (TimedOut, "timed-out", io::ErrorKind::TimedOut),
        (Other, "other", io::ErrorKind::Other),
    ] {
        let error = io::Error::from(TransportError::new(kind, "why"));
        assert_eq!((kind.as_str(), error.kind()), (name, io_kind));
        assert_eq!(
            TransportError::from(error),
            TransportError::new(kind, "why")
        );
    }
    assert_eq!(
        [Cancelled, Incomplete].map(TransportErrorKind::as_str),
        ["cancelled", "incomplete"]
    );
}
