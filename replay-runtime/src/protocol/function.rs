//! Calls of `call` and `#[replayable]`. The action is the name, and the body is the arguments.

use serde_json::json;

use super::injection::{Injection, says_it_reads, says_it_writes};
use super::rules::Protocol;
use crate::exchange::{Request, Response};
use crate::order::Effect;

pub(crate) const NAME: &str = "call";

/// The header that lists where the arguments have a `Some` that JSON writes as `null`.
pub(crate) const SOME_NULLS: &str = "some-null";

/// The rules for a function of the test's own process.
pub(super) struct Function;

impl Protocol for Function {
    fn title(&self, request: &Request) -> String {
        let arguments = String::from_utf8_lossy(&request.body);
        format!("{} {arguments}", request.action)
    }

    fn title_has_body(&self) -> bool {
        true
    }

    /// An argument is data, whatever it is called.
    fn is_volatile_field(&self, _: &[u8]) -> bool {
        false
    }

    fn volatile_parameters(&self, _: &[u8]) -> fn(&[u8]) -> bool {
        |_| false
    }

    fn carries_json_rpc(&self) -> bool {
        false
    }

    fn mutates(&self, _: &Request) -> bool {
        false
    }

    fn operation_name<'r>(&self, request: &'r Request) -> &'r str {
        request.action.rsplit(':').next().unwrap_or_default()
    }

    /// A function that returns nothing is called for its effect. `None` is stored alike, so one
    /// whose name says that it reads is left out.
    fn recorded_effect(&self, request: &Request, response: &Response) -> Effect {
        let is_nothing = matches!(&response.chunks[..], [only] if matches!(&only[..], b"null" | br#"{"Ok":null}"#));
        if is_nothing && !says_it_reads(&request.action) {
            Effect::Write
        } else {
            self.effect(request)
        }
    }

    /// Before its answer, only its name says anything of that.
    fn effect(&self, request: &Request) -> Effect {
        if says_it_writes(&request.action) {
            Effect::Write
        } else {
            Effect::Read
        }
    }

    fn has_destination(&self) -> bool {
        false
    }

    /// Its adapter knows whether the result's type can be built from this.
    fn fail(&self, fault: Injection, _: &Request, _: &Response) -> Option<Response> {
        let is_possible = matches!(fault, Injection::Refused | Injection::Lost);
        let error = fault.as_transport_error().filter(|_| is_possible)?;
        Some(failure(error.message()))
    }

    fn answer_unrecorded(&self, _: &Request) -> Response {
        failure("connection refused")
    }

    fn is_failure(&self, response: &Response) -> bool {
        response.error.is_some() || response.body().starts_with(br#"{"Err":"#)
    }
}

/// An `Err` that holds a message, as serde writes it.
pub(crate) fn failure(message: &str) -> Response {
    Response::new().with_chunk(json!({ "Err": message }).to_string())
}
