//! HTTP, and gRPC on top of it.

mod dates;
mod faults;
pub(crate) mod headers;
mod meaningful;
pub(crate) mod reply;
pub(crate) mod reshaper;

use std::borrow::Cow;
use std::ops::Range;

use super::injection::{Injection, Repetition};
use super::names;
use super::rules::Protocol;
use crate::exchange::{Error, Headers, Request, Response};
use crate::syntax::date::Seconds;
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

    fn chooses_answer(&self, name: &str) -> bool {
        meaningful::chooses_answer(name) || headers::chooses_operation(name)
    }

    fn varies_on(&self, response: &Response) -> Vec<String> {
        meaningful::varies_on(&response.headers)
    }

    fn omits_header(&self, name: &str, value: &[u8]) -> bool {
        headers::describes_client(name, value)
    }

    fn pinned_value(&self, name: &str) -> Option<&'static str> {
        names::pinned_value(name).or_else(|| headers::describes_network(name).then_some("0"))
    }

    fn steady_value<'v>(&self, name: &str, value: &'v [u8]) -> Cow<'v, [u8]> {
        if dates::wait_until(name, value).is_some() {
            return Cow::Borrowed(b"a date");
        }
        if name != "set-cookie" {
            return Cow::Borrowed(value);
        }
        let attributes = value.split(|byte| *byte == b';');
        let steady: Vec<&[u8]> = attributes.filter(|text| !is_expiry(text)).collect();
        Cow::Owned(steady.join(&b';'))
    }

    fn expiry_in_header(&self, name: &str, value: &[u8]) -> Option<Range<usize>> {
        (name == "set-cookie").then(|| dates::cookie_expiry(value))?
    }

    fn wait_until(&self, name: &str, value: &[u8]) -> Option<Seconds> {
        dates::wait_until(name, value)
    }

    /// AWS's SDKs do. Given an old date, they would retry refusals and misdate signatures.
    fn sets_clock_by_date(&self, request: &Request) -> bool {
        !request.headers.text("x-amz-date").is_empty()
    }

    fn is_status_header(&self, name: &str) -> bool {
        name == headers::GRPC_STATUS
    }

    fn follows_body(&self, name: &str) -> bool {
        matches!(name, "content-length" | "etag") || names::is_checksum(name)
    }

    fn is_duplex(&self) -> bool {
        true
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

    fn is_framing_header(&self, name: &str) -> bool {
        names::describes_body(name)
            || matches!(
                name,
                headers::GRPC_STATUS | headers::FINAL_URL | headers::REASON
            )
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

    fn is_bulk(&self, response: &Response) -> bool {
        reshaper::is_bulk(response)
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

    fn fail(&self, fault: Injection, request: &Request, recorded: &Response) -> Option<Response> {
        faults::fail(fault, request, recorded)
    }

    fn is_failure(&self, response: &Response) -> bool {
        faults::is_failure(response)
    }

    fn repetition(&self, request: &Request) -> Repetition {
        faults::repetition(request)
    }
}

fn is_expiry(attribute: &[u8]) -> bool {
    let attribute = attribute.trim_ascii().to_ascii_lowercase();
    attribute.starts_with(b"expires=")
}
