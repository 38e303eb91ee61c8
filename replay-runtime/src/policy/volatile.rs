//! Fields that differ from one run to the next and say nothing about what was asked or answered.

use crate::body::fields;
use crate::body::path::{Step, last_key};
use crate::body::{Media, form};
use crate::exchange::Request;

/// A name in lower case and without separators, so that its spellings compare equal.
pub(crate) fn squash(name: &[u8]) -> Vec<u8> {
    let (mut squashed, mut rest) = (Vec::with_capacity(name.len()), name);
    while let [byte, others @ ..] = rest {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' => squashed.push(*byte),
            b'A'..=b'Z' => squashed.push(*byte | 0x20),
            _ => {}
        }
        rest = others;
    }
    squashed
}

pub(crate) fn is_idempotency_key(name: &[u8]) -> bool {
    // The cheap test comes first, as this is asked of every field.
    if !matches!(
        name,
        [
            _,
            _,
            _,
            _,
            _,
            _,
            _,
            ..,
            b'e' | b'E',
            b'y' | b'Y' | b'n' | b'N'
        ]
    ) {
        return false;
    }
    let squashed = squash(name);
    [
        &b"idempotencykey"[..],
        b"idempotencekey",
        b"idempotencytoken",
    ]
    .iter()
    .any(|ending| squashed.ends_with(ending))
        || matches!(name, b"ClientToken" | b"ClientRequestToken")
}

/// Whether a header holds a request id, a trace id or an idempotency key.
pub(crate) fn names_one_call(header: &str) -> bool {
    match &squash(header.as_bytes())[..] {
        [.., b'r', b'e', b'q', b'u', b'e', b's', b't', b'i', b'd']
        | [.., b't', b'r', b'a', b'c', b'e', b'i', b'd'] => true,
        [.., b's', b'p', b'a', b'n', b'i', b'd']
        | [.., b'r', b'e', b'q', b'i', b'd']
        | [b'x', b'b', b'3', ..] => true,
        b"traceparent" | b"tracestate" | b"traceresponse" | b"baggage" | b"b3" | b"sentrytrace"
        | b"grpctracebin" => true,
        b"xcloudtracecontext"
        | b"amzsdkinvocationid"
        | b"originalrequest"
        | b"xtrace"
        | b"newrelic" => true,
        [b'x', b'd', b'a', b't', b'a', b'd', b'o', b'g', ..] => true,
        squashed => squashed.ends_with(b"correlationid") || is_idempotency_key(header.as_bytes()),
    }
}

pub(crate) fn is_request_header(name: &str) -> bool {
    [
        "date",
        "x-amz-date",
        "x-ms-date",
        "x-goog-date",
        "x-request-start",
        "amz-sdk-request",
        "grpc-timeout",
    ]
    .contains(&name)
        || matches!(
            name,
            "ts" | "x-ts" | "sent-at" | "sent_at" | "request-time" | "x-request-time"
        )
        || ["timestamp", "timestamp-ms", "nonce", "signature"]
            .iter()
            .any(|ending| name.ends_with(ending))
        || names_one_call(name)
}

pub(crate) fn is_response_header(name: &str) -> bool {
    name == "expires" || name.contains("ratelimit") || name.contains("rate-limit")
}

/// Whether a query or a form is signed in a scheme whose parameters have everyday names.
pub(crate) fn is_signed(pairs: &[u8]) -> bool {
    if !pairs.contains(&b'&') {
        return false;
    }
    let pairs = form::pairs(pairs);
    let has = |names: &[&[u8]]| {
        pairs.iter().any(|pair| {
            names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(pair.raw_name))
        })
    };
    (has(&[b"signature"]) && has(&[b"timestamp", b"expires", b"nonce", b"key-pair-id"]))
        || (has(&[b"sig"]) && has(&[b"sv"]))
}

/// Whether a parameter of a query or a form is an idempotency key or part of a signature.
pub(crate) fn is_parameter(name: &[u8], is_signed: bool) -> bool {
    if !is_signed && !matches!(name, [b'x' | b'X', b'-', ..] | [b'o', b'a', ..]) {
        return is_idempotency_key(name);
    }
    match &squash(name)[..] {
        b"xamzsignature" | b"xamzdate" | b"xamzcredential" | b"xamzsecuritytoken" => true,
        b"xgoogsignature" | b"xgoogdate" | b"xgoogcredential" => true,
        b"oauthsignature" | b"oauthnonce" | b"oauthtimestamp" | b"oauthbodyhash" => true,
        b"signature" | b"signaturenonce" | b"timestamp" | b"expires" | b"nonce" | b"sig"
        | b"se" | b"st" => is_signed,
        _ => is_idempotency_key(name),
    }
}

/// The request's idempotency key, from a header, the query or the body.
pub(crate) fn idempotency_key(request: &Request) -> Option<String> {
    let mut found = request
        .headers
        .iter()
        .find(|(name, _)| is_idempotency_key(name.as_bytes()))
        .map(|(_, value)| value.to_vec());
    let query = &request.target.as_bytes()[request.target_parts().query];
    for (text, media) in [
        (query, Media::Form),
        (&request.body[..], Media::of(&request.headers)),
    ] {
        let mut look = |path: &[Step<'_>], span, syntax: fields::Syntax| {
            if found.is_none() && last_key(path).is_some_and(is_idempotency_key) {
                found = Some(syntax.decode(&text[span]).into_owned());
            }
        };
        // A body that is past a limit is refused when its key is made.
        let _ = fields::visit(text, media, &mut look);
    }
    found
        .filter(|key| !key.is_empty())
        .map(|key| String::from_utf8_lossy(&key).into_owned())
}
