//! HTTP, and gRPC on top of it.

pub(crate) mod headers;
pub(crate) mod reply;
pub(crate) mod reshaper;

use std::borrow::Cow;

use super::names;
use super::rules::Protocol;
use crate::exchange::{Error, Headers, Request, Response};
use crate::syntax::url::Target;

pub(crate) const NAME: &str = "http";

/// The rules for HTTP.
pub(crate) struct Http;

impl Protocol for Http {
    fn title(&self, request: &Request) -> String {
        format!("{} {}", request.action, request.target)
    }

    fn action_noun(&self) -> &'static str {
        "method"
    }

    fn path_noun(&self) -> &'static str {
        "path"
    }

    fn split_target<'a>(&self, target: &'a str) -> Target<'a> {
        Target::web(target)
    }

    fn matches_header(&self, name: &str) -> bool {
        headers::chooses_operation(name)
    }

    fn omits_header(&self, name: &str, value: &[u8]) -> bool {
        headers::describes_client(name, value)
    }

    fn pinned_value(&self, name: &str) -> Option<&'static str> {
        names::pinned_value(name).or_else(|| headers::describes_network(name).then_some("0"))
    }

    fn steady_value<'v>(&self, name: &str, value: &'v [u8]) -> Cow<'v, [u8]> {
        if name != "set-cookie" {
            return Cow::Borrowed(value);
        }
        let attributes = value.split(|byte| *byte == b';');
        let steady: Vec<&[u8]> = attributes.filter(|text| !is_expiry(text)).collect();
        Cow::Owned(steady.join(&b';'))
    }

    fn is_status_header(&self, name: &str) -> bool {
        name == headers::GRPC_STATUS
    }

    fn follows_body(&self, name: &str) -> bool {
        matches!(name, "content-length" | "etag") || names::is_checksum(name)
    }

    fn mutates(&self, request: &Request) -> bool {
        !["GET", "HEAD", "OPTIONS", "TRACE", "QUERY"].contains(&request.action.as_str())
    }

    /// A client stops sending a cookie once its date has passed.
    fn lets_credential_lapse(&self, name: &str, response: &Response) -> bool {
        let cookies = response
            .headers
            .iter()
            .filter(|(own, _)| *own == "set-cookie");
        let mut attributes = cookies.flat_map(|(_, value)| value.split(|byte| *byte == b';'));
        name == "cookie" && attributes.any(is_expiry)
    }

    fn chunks_are_messages(&self, headers: &Headers) -> bool {
        reply::framing(headers).is_some()
    }

    /// A client that has all of a declared length, or a status, need not ask for the end.
    fn shows_its_end(&self, response: &Response) -> bool {
        response.headers.text("content-length").parse() == Ok(response.body_len())
            || !response.trailers.is_empty()
            || response.headers.get(headers::GRPC_STATUS).is_some()
    }

    fn join_chunks(&self, response: &mut Response) {
        reply::join(response);
    }

    fn settle(&self, request: &Request, response: &mut Response) -> Result<(), Error> {
        reply::settle(request, response)
    }

    fn repair_length(&self, request: &Request, response: &mut Response) {
        reply::repair_length(request, response);
    }
}

fn is_expiry(attribute: &[u8]) -> bool {
    let attribute = attribute.trim_ascii().to_ascii_lowercase();
    attribute.starts_with(b"expires=")
}
