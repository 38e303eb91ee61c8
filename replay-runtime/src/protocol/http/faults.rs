//! What an injected fault looks like in HTTP and gRPC, and which calls may be sent twice.

use bytes::Bytes;

use super::headers::GRPC_STATUS;
use super::reply;
use crate::exchange::{Headers, Request, Response};
use crate::protocol::idempotency;
use crate::protocol::injection::{
    Injection, MALFORMED, Repetition, by_verb, with_body, with_chunks,
};
use crate::syntax::{Media, find};

/// A gRPC frame of one byte, which starts a protobuf field and does not end it.
const MALFORMED_MESSAGE: &[u8] = b"\0\0\0\0\x01\xff";

/// Headers that make a second sending fail, or be known for one, like an idempotency key.
const GUARDS: [&str; 4] = [
    "if-match",
    "if-none-match",
    "paypal-request-id",
    "repeatability-request-id",
];

pub(super) fn fail(fault: Injection, request: &Request, recorded: &Response) -> Option<Response> {
    let (status, grpc_status, reason) = match fault {
        Injection::ServerError => (500, "13", "Internal Server Error"),
        Injection::Unavailable => (503, "14", "Service Unavailable"),
        Injection::Throttled => (429, "8", "Too Many Requests"),
        Injection::CutShort => return cut_short(recorded),
        Injection::Malformed => return malformed(request, recorded),
        _ => return fault.in_messages(recorded),
    };
    if is_grpc(&request.headers) {
        return Some(grpc_failure(grpc_status, reason, recorded));
    }
    let mut response = Response::new()
        .with_status(status)
        .with_header("content-type", "text/plain")
        .with_header("content-length", reason.len().to_string());
    if fault == Injection::Throttled {
        // A client that has no such header to go by may wait for a minute.
        response.headers.append("retry-after", "0");
    }
    if !reply::is_bodiless(request, response.status) {
        response.chunks.push(reason.into());
    }
    Some(response)
}

pub(super) fn is_failure(response: &Response) -> bool {
    let has_bad_status = |headers: &Headers| headers.get(GRPC_STATUS).is_some_and(|it| it != b"0");
    response.error.is_some()
        || response.status >= Some(400)
        || has_bad_status(&response.headers)
        || has_bad_status(&response.trailers)
}

pub(super) fn repetition(request: &Request) -> Repetition {
    let repetition = match (
        request.action.as_str(),
        request.headers.text("x-amz-target"),
    ) {
        ("PUT" | "DELETE", _) => Repetition::Harmless,
        _ if is_grpc(&request.headers) => by_verb(&request.target),
        _ if is_graphql_query(&request.body) => Repetition::Harmless,
        _ if completes_upload(request) => Repetition::Harmless,
        (_, "") => Repetition::Harmful,
        (_, operation) => by_verb(operation),
    };
    let guard = GUARDS.iter().find_map(|name| request.headers.get(name));
    let guard = guard.map(|value| String::from_utf8_lossy(value).into_owned());
    repetition.with_key(idempotency::key_of(request).or(guard))
}

fn is_grpc(headers: &Headers) -> bool {
    Media::of(headers).is_grpc()
}

fn is_graphql_query(body: &[u8]) -> bool {
    let body: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
    let document = body["query"].as_str().unwrap_or_default();
    document.contains('{') && !document.contains("mutation")
}

/// S3 joins the parts of an upload only once, however often it is sent their list.
fn completes_upload(request: &Request) -> bool {
    let start = &request.body[..request.body.len().min(128)];
    find(start, b"<CompleteMultipartUpload").is_some()
}

/// A later turn of a stream has no head, and so ends with trailers.
fn grpc_failure(status: &str, reason: &str, recorded: &Response) -> Response {
    let mut ending = Headers::new();
    ending.append(GRPC_STATUS, status);
    ending.append("grpc-message", reason.replace(' ', "%20"));
    let mut response = Response::new();
    if recorded.status.is_none() {
        response.trailers = ending;
        return response;
    }
    response.headers = ending;
    response
        .with_status(200)
        .with_header("content-type", "application/grpc")
}

/// Half of the events, or half of the bytes.
fn cut_short(recorded: &Response) -> Option<Response> {
    let [body] = &recorded.chunks[..] else {
        return Injection::CutShort.in_messages(recorded);
    };
    let mut response = with_chunks(recorded, Vec::new());
    if reply::framing(&recorded.headers).is_none() && body.len() > 1 {
        response.chunks.push(body.slice(..body.len() / 2));
    }
    response.error = Injection::CutShort.as_transport_error();
    Some(response)
}

fn malformed(request: &Request, recorded: &Response) -> Option<Response> {
    let body = if is_grpc(&request.headers) {
        Bytes::from_static(MALFORMED_MESSAGE)
    } else if Media::of(&recorded.headers) == Media::EventStream {
        format!("data: {MALFORMED}\n\n").into()
    } else {
        format!("{MALFORMED}\n").into()
    };
    let mut response = with_body(recorded, body)?;
    reply::repair_length(request, &mut response);
    Some(response)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_harmless(target: &str, body: &'static str) -> bool {
        let request = Request::new("http", "POST", target).with_body(body);
        matches!(repetition(&request), Repetition::Harmless)
    }

    #[test]
    fn a_graphql_query_may_be_sent_twice_and_a_mutation_may_not() {
        let url = "https://api.test/graphql";
        assert!(is_harmless(url, r#"{"query": "{ cart { total } }"}"#));
        assert!(!is_harmless(url, r#"{"query": "mutation { pay }"}"#));
    }

    #[test]
    fn an_upload_may_be_completed_twice_but_not_begun_twice() {
        let parts =
            r#"<?xml version="1.0"?><CompleteMultipartUpload><Part/></CompleteMultipartUpload>"#;
        assert!(is_harmless("https://s3.test/films/a?uploadId=7", parts));
        assert!(!is_harmless("https://shop.test/charges?uploadId=7", "{}"));
        assert!(!is_harmless("https://s3.test/films/a?uploads", ""));
    }
}
