//! What well-known headers mean for matching and storing. Names are in lower case.

use crate::protocol::names::is_checksum;

pub(crate) const GRPC_STATUS: &str = "grpc-status";
/// Marks one message of a call that streams both ways. It is never sent.
pub(crate) const TURN: &str = "x-cassette-turn";

/// Holds the URL where a client's own redirects ended. No caller receives it.
pub(crate) const FINAL_URL: &str = "x-cassette-final-url";

/// Holds a reason phrase other than the usual one for its status. No caller receives it.
pub(crate) const REASON: &str = "x-cassette-reason";

/// Whether an HTTP request header chooses the operation.
pub(crate) fn chooses_operation(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"range"
            | b"if-match"
            | b"if-none-match"
            | b"x-amz-target"
            | b"soapaction"
            | b"x-http-method-override"
    ) || name == TURN
}

/// Whether a header is about one connection, not about the message.
pub(crate) fn is_hop_by_hop(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"connection"
            | b"keep-alive"
            | b"proxy-connection"
            | b"proxy-authorization"
            | b"transfer-encoding"
            | b"upgrade"
    )
}

/// Whether an HTTP request header tells only which library sent it, and how.
pub(crate) fn describes_client(name: &str, value: &[u8]) -> bool {
    let plumbing = [
        "host",
        "te",
        "expect",
        "content-length",
        "accept-encoding",
        "grpc-accept-encoding",
        "x-goog-api-client",
    ];
    plumbing.contains(&name)
        || (name, value) == ("accept", b"*/*")
        || name.ends_with("user-agent")
        || name.starts_with("x-stainless-")
        || is_hop_by_hop(name)
        || is_checksum(name)
}

/// Whether a response header tells only which way the call went, or how long it took.
pub(crate) fn describes_network(name: &str) -> bool {
    const NETWORK: &[&str] = &[
        "age",
        "akamai-grn",
        "cache-status",
        "cdn-cache",
        "cf-cache-status",
        "cf-ray",
        "nel",
        "report-to",
        "reporting-endpoints",
        "server-timing",
        "via",
        "x-amz-apigw-id",
        "x-amz-cf-id",
        "x-amz-cf-pop",
        "x-amz-id-2",
        "x-azure-ref",
        "x-cache",
        "x-cache-age",
        "x-cache-hits",
        "x-cache-status",
        "x-cdn",
        "x-edge-location",
        "x-fb-debug",
        "x-guploader-uploadid",
        "x-ms-ags-diagnostic",
        "x-msedge-ref",
        "x-proxy-cache",
        "x-served-by",
        "x-timer",
        "x-varnish",
        "x-vercel-cache",
        "x-vercel-id",
    ];
    const TIMINGS: &[&str] = &[
        "-elapsed",
        "-elapsed-time",
        "-execution-time",
        "-latency",
        "-processing",
        "-processing-time",
        "-render-time",
        "-request-time",
        "-runtime",
        "-service-time",
        "-timing",
        "-took",
        "-upstream-time",
        "process-time",
        "request-duration",
        "response-time",
        "x-duration",
    ];
    let stem = name.strip_suffix("-ms").unwrap_or(name);
    NETWORK.contains(&name) || TIMINGS.iter().any(|ending| stem.ends_with(ending))
}
