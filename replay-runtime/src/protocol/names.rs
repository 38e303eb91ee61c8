//! Names that mean the same in many protocols, since message queues and RPC systems borrow them
//! from the web. Header names are in lower case.

use crate::exchange::{Request, Response};
pub use crate::syntax::is_checksum;
use crate::syntax::protobuf::NAMES_HEADER;
use crate::syntax::{find, form};

/// The value that is stored for a response's date.
pub(crate) const PINNED_DATE: &str = "Thu, 01 Jan 1970 00:00:00 GMT";

/// Holds a time at which the dates in a stored response were current. No caller receives it.
pub(crate) const VALID_AT: &str = "x-cassette-valid-at";

/// A request's `Host`, where that is not its origin's. It is never sent.
pub(crate) const OTHER_HOST: &str = "x-cassette-host";
/// Tells apart the servers of a protocol whose targets name none. The first server has none.
pub(crate) const SERVER: &str = "server";
/// The names and types of a result's columns, once for each result. A name there has no value
/// beside it, whatever follows.
pub(crate) const COLUMNS: &str = "columns";

/// How many milliseconds an answer took, if its client sent more meanwhile.
pub(crate) const TOOK: &str = "x-cassette-took";

/// The header of a handshake that offers subprotocols, and that of its answer, which chooses one.
pub(crate) const SUBPROTOCOLS: &str = "sec-websocket-protocol";

/// A name in lower case and without separators, so that its spellings compare equal.
pub(crate) fn squash(name: &[u8]) -> Vec<u8> {
    let mut squashed = Vec::with_capacity(name.len());
    for byte in name {
        if byte.is_ascii_alphanumeric() {
            squashed.push(byte.to_ascii_lowercase());
        }
    }
    squashed
}

pub(crate) fn is_idempotency_key(name: &[u8]) -> bool {
    const ENDINGS: [&[u8]; 3] = [b"idempotencykey", b"idempotencekey", b"idempotencytoken"];
    if matches!(name, b"ClientToken" | b"ClientRequestToken") {
        return true;
    }
    if name.len() < ENDINGS[0].len() {
        return false;
    }
    let squashed = squash(name);
    ENDINGS.iter().any(|ending| squashed.ends_with(ending))
}

/// False only if no name in the request [`is_idempotency_key`]. It parses nothing.
pub(crate) fn may_have_idempotency_key(request: &Request) -> bool {
    const PARTS: [&[u8]; 3] = [b"dempoten", b"DEMPOTEN", b"tToken"];
    let has_part = |text: &[u8]| PARTS.iter().any(|part| find(text, part).is_some());
    let mut headers = request.headers.iter();
    headers.any(|(name, _)| has_part(name.as_bytes()))
        || has_part(request.target.as_bytes())
        || has_part(&request.body)
}

/// Whether the value of a field with a volatile name says something after all. A flag does, and so
/// do a timestamp that selects data and a short value under a name that only ends like an
/// idempotency key's.
pub(crate) fn is_meant(name: &[u8], value: &[u8]) -> bool {
    const FLAGS: [&[u8]; 6] = [b"true", b"false", b"yes", b"no", b"on", b"off"];
    const SHORTEST_KEY: usize = 8;
    let is_only_ending = || {
        let name = squash(name);
        let name = name.strip_prefix(b"x").unwrap_or(&name);
        is_idempotency_key(name) && !name.starts_with(b"idempoten")
    };
    let is_like_a_key = value.len() >= SHORTEST_KEY && !value.iter().all(u8::is_ascii_lowercase);
    FLAGS.iter().any(|flag| value.eq_ignore_ascii_case(flag))
        || (!is_like_a_key && is_only_ending())
        || selects_by_time(name)
}

/// Whether a header such as `x-as-of-timestamp` says which data is meant, and not when it was sent.
fn selects_by_time(name: &[u8]) -> bool {
    const QUALIFIERS: &str =
        "after as-of asof before effective expected from modified since snapshot until";
    let name = name.strip_suffix(b"-ms").unwrap_or(name);
    name.strip_suffix(b"-timestamp").is_some_and(|start| {
        QUALIFIERS
            .split(' ')
            .any(|own| start.ends_with(own.as_bytes()))
    })
}

/// Whether a header holds a request id, a trace id or an idempotency key.
pub(crate) fn identifies_one_call(header: &str) -> bool {
    const NAMES: &[&[u8]] = &[
        b"amzsdkinvocationid",
        b"b3",
        b"baggage",
        b"grpctracebin",
        b"newrelic",
        b"originalrequest",
        b"sentrytrace",
        b"traceparent",
        b"traceresponse",
        b"tracestate",
        b"xcloudtracecontext",
        b"xtrace",
    ];
    const PREFIXES: &[&[u8]] = &[b"xb3", b"xdatadog"];
    const ENDINGS: &[&[u8]] = &[
        b"correlationid",
        b"reqid",
        b"requestid",
        b"spanid",
        b"traceid",
    ];

    let name = squash(header.as_bytes());
    NAMES.contains(&&name[..])
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || is_idempotency_key(header.as_bytes())
}

/// Whether a request header holds a time, a nonce, a signature or the id of one call.
pub(crate) fn is_volatile_header(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "amz-sdk-request",
        "date",
        "grpc-timeout",
        "request-time",
        "sent-at",
        "sent_at",
        "ts",
        "x-amz-date",
        "x-goog-date",
        "x-ms-date",
        "x-request-start",
        "x-request-time",
        "x-ts",
    ];
    const ENDINGS: &[&str] = &["nonce", "signature", "timestamp", "timestamp-ms"];

    NAMES.contains(&name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || identifies_one_call(name)
}

/// Whether a volatile header changes what a service does by being there. A trace id does not.
pub(crate) fn protects_call(header: &str) -> bool {
    is_idempotency_key(header.as_bytes())
        || header.ends_with("nonce")
        || header.ends_with("signature")
}

/// Whether a volatile parameter is sent only with some kinds of credentials.
pub(crate) fn depends_on_credentials(parameter: &[u8]) -> bool {
    parameter.eq_ignore_ascii_case(b"x-amz-security-token")
}

pub(crate) fn is_volatile_response_header(name: &str) -> bool {
    matches!(name, "expires" | TOOK | VALID_AT | NAMES_HEADER)
        || name.contains("ratelimit")
        || name.contains("rate-limit")
}

/// The fixed value that is stored for a response's date or id.
pub(crate) fn pinned_value(name: &str) -> Option<&'static str> {
    if matches!(name, "date" | "x-amzn-remapped-date") {
        return Some(PINNED_DATE);
    }
    identifies_one_call(name).then_some("0")
}

/// The test for the parameters of a query or a form that sign it or identify one call.
pub(crate) fn volatile_parameters(pairs: &[u8]) -> fn(&[u8]) -> bool {
    if is_signed(pairs) {
        is_volatile_when_signed
    } else {
        is_volatile_parameter
    }
}

/// Whether pairs are signed in a scheme whose parameters have everyday names.
fn is_signed(pairs: &[u8]) -> bool {
    if !pairs.contains(&b'&') {
        return false;
    }
    let pairs = form::pairs(pairs);
    let has = |name: &str| {
        pairs
            .iter()
            .any(|pair| pair.raw_name.eq_ignore_ascii_case(name.as_bytes()))
    };
    let companions = ["timestamp", "expires", "nonce", "key-pair-id"];
    let signatures = ["signature", "x-amz-signature", "x-goog-signature"];
    (has("signature") && companions.into_iter().any(has))
        || (has("policy") && signatures.into_iter().any(has))
        || (has("sig") && has("sv"))
}

fn is_volatile_parameter(name: &[u8]) -> bool {
    let has_vendor_prefix = matches!(name, [b'x' | b'X', b'-', ..]) || name.starts_with(b"oa");
    (has_vendor_prefix && is_vendor_signing_parameter(&squash(name))) || is_idempotency_key(name)
}

fn is_volatile_when_signed(name: &[u8]) -> bool {
    const NAMES: &[&[u8]] = &[
        b"expires",
        b"nonce",
        b"policy",
        b"se",
        b"sig",
        b"signature",
        b"signaturenonce",
        b"ske",
        b"skt",
        b"st",
        b"timestamp",
    ];
    let squashed = squash(name);
    NAMES.contains(&&squashed[..])
        || is_vendor_signing_parameter(&squashed)
        || is_idempotency_key(name)
}

fn is_vendor_signing_parameter(squashed: &[u8]) -> bool {
    const NAMES: &[&[u8]] = &[
        b"oauthbodyhash",
        b"oauthnonce",
        b"oauthsignature",
        b"oauthtimestamp",
        b"xamzcredential",
        b"xamzdate",
        b"xamzsecuritytoken",
        b"xamzsignature",
        b"xgoogcredential",
        b"xgoogdate",
        b"xgoogsignature",
    ];
    NAMES.contains(&squashed)
}

/// How a header lays out the credentials that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CredentialSyntax {
    /// A scheme and then the credential, as in `Bearer abc`.
    Scheme,
    /// `name=value` pairs, or one pair and its attributes.
    Cookies,
}

/// The layout of a header that always holds credentials.
pub(crate) fn credential_syntax(name: &str) -> Option<CredentialSyntax> {
    match name {
        "authorization" | "proxy-authorization" => Some(CredentialSyntax::Scheme),
        "cookie" | "set-cookie" | "set-cookie2" => Some(CredentialSyntax::Cookies),
        _ => None,
    }
}

/// Whether a header gives the type, the length or the coding of the body.
pub(crate) fn describes_body(name: &str) -> bool {
    matches!(
        name,
        "content-type" | "content-length" | "content-encoding" | NAMES_HEADER
    )
}

/// Drops the checksums of a body that is no longer the one they were taken of.
pub(crate) fn remove_checksums(response: &mut Response) {
    for headers in [&mut response.headers, &mut response.trailers] {
        headers.0.retain(|(name, _)| !is_checksum(name));
    }
}
