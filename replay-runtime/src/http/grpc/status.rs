//! Faults and failures, as the statuses that a gRPC client understands.

use futures_util::StreamExt;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use http_body::Frame;
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use crate::exchange::{Headers, TransportError, TransportErrorKind};
use crate::http::body::Body;
use crate::http::live::failure::transport_error;
use crate::http::respond::FAULT;
use crate::http::{BoxError, Reply};

const CANCELLED: u16 = 1;
const DEADLINE_EXCEEDED: u16 = 4;
const PERMISSION_DENIED: u16 = 7;
const RESOURCE_EXHAUSTED: u16 = 8;
const INTERNAL: u16 = 13;
const UNAVAILABLE: u16 = 14;

/// How a failure's message starts if the service has reset the stream. These are h2's words, and
/// all that a cassette keeps of the reset's code.
const RESET: &str = "stream error received: ";
/// The statuses that gRPC's HTTP/2 protocol gives the codes of a reset. The rest are `INTERNAL`.
const RESET_STATUSES: [(&str, u16); 4] = [
    ("refused stream", UNAVAILABLE),
    ("stream no longer needed", CANCELLED),
    ("detected excessive load", RESOURCE_EXHAUSTED),
    ("security properties", PERMISSION_DENIED),
];

/// Clients refuse metadata over 8 KiB, and escapes may triple a message.
const MAX_MESSAGE: usize = 2048;
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b' ');

/// Whether these headers or trailers end a call.
pub(super) fn has_status(headers: &Headers) -> bool {
    headers.get("grpc-status").is_some()
}

/// Turns a fault or a failure into a status, wherever in the reply it comes.
pub(in crate::http) fn with_status(reply: Reply) -> http::Response<Body> {
    let response = match reply {
        Ok(response) => response,
        Err(failure) => return trailers_only(status_of(&failure)),
    };
    let Some(report) = response.body().as_whole() else {
        return response.map(|body| {
            let as_trailers = |error: BoxError| Ok(Frame::trailers(status_of(&*error)));
            Body::streamed(
                body.into_frames()
                    .map(move |item| item.or_else(as_trailers)),
            )
        });
    };
    let Some(kind) = response.headers().get(FAULT) else {
        return response;
    };
    let mut headers = status(INTERNAL, &String::from_utf8_lossy(report));
    headers.insert(FAULT, kind.clone());
    trailers_only(headers)
}

/// How gRPC ends a call that has no message. Only tonic finds a status in any other response.
fn trailers_only(mut headers: HeaderMap) -> http::Response<Body> {
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    let mut response = http::Response::new(Body::default());
    *response.headers_mut() = headers;
    response
}

fn status_of(error: &(dyn std::error::Error + 'static)) -> HeaderMap {
    let code = transport_error(error).map_or(INTERNAL, code_of);
    status(code, &error.to_string())
}

fn code_of(failure: &TransportError) -> u16 {
    if let Some(reason) = failure.message().strip_prefix(RESET) {
        let known = RESET_STATUSES
            .iter()
            .find(|(words, _)| reason.starts_with(words));
        return known.map_or(INTERNAL, |(_, code)| *code);
    }
    match failure.kind() {
        TransportErrorKind::Incomplete => INTERNAL,
        TransportErrorKind::TimedOut | TransportErrorKind::Cancelled => DEADLINE_EXCEEDED,
        _ => UNAVAILABLE,
    }
}

fn status(code: u16, message: &str) -> HeaderMap {
    let end = message
        .char_indices()
        .map(|(at, _)| at)
        .find(|at| *at >= MAX_MESSAGE)
        .unwrap_or(message.len());
    let mut headers = HeaderMap::new();
    headers.insert("grpc-status", code.into());
    if let Ok(message) = percent_encode(&message.as_bytes()[..end], ESCAPED)
        .to_string()
        .parse()
    {
        headers.insert("grpc-message", message);
    }
    headers
}
