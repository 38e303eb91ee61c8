//! HTTP, and gRPC on top of it.

mod dates;
mod faults;
pub(crate) mod headers;
mod meaningful;
pub(crate) mod reply;
pub(crate) mod reshaper;
mod rules;

use super::injection::{Injection, Repetition};
use super::rules::Protocol;
use crate::exchange::{Request, Response};
use crate::syntax::url::Target;

pub(crate) const NAME: &str = "http";

/// The rules for HTTP.
pub(crate) struct Http;

impl Protocol for Http {
    fn is_http(&self) -> bool {
        true
    }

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

    fn is_status_header(&self, name: &str) -> bool {
        name == headers::GRPC_STATUS
    }

    fn is_framing_header(&self, name: &str) -> bool {
        let own = [headers::GRPC_STATUS, headers::FINAL_URL, headers::REASON];
        super::names::describes_body(name) || own.contains(&name)
    }

    fn is_duplex(&self) -> bool {
        true
    }

    /// The last segment of its path.
    fn operation_name<'r>(&self, request: &'r Request) -> &'r str {
        let path = request.target.split('?').next().unwrap_or_default();
        let (start, last) = path
            .trim_end_matches('/')
            .rsplit_once('/')
            .unwrap_or_default();
        // After `https:/` comes a host.
        if start.ends_with('/') { "" } else { last }
    }

    fn mutates(&self, request: &Request) -> bool {
        !["GET", "HEAD", "OPTIONS", "TRACE", "QUERY"].contains(&request.action.as_str())
    }

    /// A client that has all of a declared length, or a status, need not ask for the end.
    fn shows_its_end(&self, response: &Response) -> bool {
        response.headers.text("content-length").parse() == Ok(response.body_len())
            || !response.trailers.is_empty()
            || response.headers.get(headers::GRPC_STATUS).is_some()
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
