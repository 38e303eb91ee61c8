//! The questions that matching, redaction and the broker ask about a protocol.
//!
//! The default answers suit a protocol of which nothing is known, so each one states only how it
//! differs. Header names are in lower case.

use std::borrow::Cow;
use std::ops::Range;

use super::injection::{Injection, Repetition, by_verb};
use super::{idempotency, names};
use crate::exchange::{Error, Headers, Request, Response};
use crate::syntax::date::Seconds;
use crate::syntax::url::Target;

/// Takes the place of a value that is not matched, where leaving it out would hide something.
pub(crate) const IGNORED: &str = "IGNORED";

/// The rules of one protocol.
pub(crate) trait Protocol: Sync {
    // Naming a call.

    /// The line that names a call in reports.
    fn title(&self, request: &Request) -> String {
        format!("{} {} {}", request.protocol, request.action, request.target)
    }

    /// Whether the title shows the body.
    fn title_has_body(&self) -> bool {
        false
    }

    /// What reports call the action.
    fn action_noun(&self) -> &'static str {
        "action"
    }

    /// What reports call the target, without its origin and query.
    fn path_noun(&self) -> &'static str {
        "target"
    }

    // What counts in a key.

    fn split_target<'a>(&self, target: &'a str) -> Target<'a> {
        Target::any(target)
    }

    /// Whether a request header is part of the key.
    fn matches_header(&self, name: &str) -> bool {
        !self.is_volatile_header(name)
    }

    /// Whether a request header is known to choose the answer or the effect, so that format 2
    /// binds it. Sealed digests depend on this.
    fn chooses_answer(&self, _name: &str) -> bool {
        false
    }

    /// The request headers by which a response says that it was chosen, in order.
    fn varies_on(&self, _response: &Response) -> Vec<String> {
        Vec::new()
    }

    /// Whether a request header's value differs on every run.
    fn is_volatile_header(&self, name: &str) -> bool {
        names::is_volatile_header(name)
    }

    /// Whether a request header describes only the client or the connection, and is not stored.
    fn omits_header(&self, _name: &str, _value: &[u8]) -> bool {
        false
    }

    /// Whether a field of a body differs on every run, and says nothing about the call.
    fn is_volatile_field(&self, name: &[u8]) -> bool {
        names::is_idempotency_key(name)
    }

    /// The same test for the parameters of `pairs`, which is a query or a form.
    fn volatile_parameters(&self, pairs: &[u8]) -> fn(&[u8]) -> bool {
        names::volatile_parameters(pairs)
    }

    /// Whether a body in the form of JSON-RPC is that, so that its id is volatile.
    fn carries_json_rpc(&self) -> bool {
        true
    }

    // What is noise in a response.

    /// The fixed value that is stored for a response header which differs on every call.
    fn pinned_value(&self, name: &str) -> Option<&'static str> {
        names::pinned_value(name)
    }

    /// Whether a response header is stored as it is, although its change alone means nothing.
    fn is_volatile_response_header(&self, name: &str) -> bool {
        names::is_volatile_response_header(name)
    }

    /// A response header's value, without what moves with the clock.
    fn steady_value<'v>(&self, _name: &str, value: &'v [u8]) -> Cow<'v, [u8]> {
        Cow::Borrowed(value)
    }

    /// A response, without what changes by chance in its body. It is only compared, never stored.
    fn steady_response<'r>(&self, response: &'r Response) -> Cow<'r, Response> {
        Cow::Borrowed(response)
    }

    /// Where a response header gives the time at which a credential expires.
    fn expiry_in_header(&self, _name: &str, _value: &[u8]) -> Option<Range<usize>> {
        None
    }

    /// The time until which a response header tells the caller to wait.
    fn wait_until(&self, _name: &str, _value: &[u8]) -> Option<Seconds> {
        None
    }

    /// Whether the sender of a request corrects its clock by the response's `date`.
    fn sets_clock_by_date(&self, _request: &Request) -> bool {
        false
    }

    /// Whether a header or a trailer tells how the call ended, as a status does.
    fn is_status_header(&self, _name: &str) -> bool {
        false
    }

    /// Whether a header changes whenever the body does.
    fn follows_body(&self, name: &str) -> bool {
        names::is_checksum(name)
    }

    // Guards.

    /// Whether a call may change something at the service.
    fn mutates(&self, _request: &Request) -> bool {
        true
    }

    /// Whether a request goes to a service, where it could take a secret to the wrong one.
    fn has_destination(&self) -> bool {
        true
    }

    /// Whether a test may mix replayed calls with live ones. A database would never see the
    /// replayed writes.
    fn allows_auto(&self) -> bool {
        true
    }

    // Conversations.

    /// Whether the two sides talk at once, so that chance decides which turn a reply falls in.
    fn is_duplex(&self) -> bool {
        false
    }

    // Where credentials sit.

    /// The values that are written into a target which is a statement, each with its name, in
    /// order.
    fn named_literals<'a>(&self, _target: &'a str) -> Vec<(&'a str, Range<usize>)> {
        Vec::new()
    }

    /// Whether a client may rightly stop sending the credential header `name`, after `response`.
    fn lets_credential_lapse(&self, _name: &str, _response: &Response) -> bool {
        false
    }

    // Framing.

    /// Whether a caller needs this header to read the response, whatever `keep` says.
    fn is_framing_header(&self, name: &str) -> bool {
        names::describes_body(name) || self.is_status_header(name)
    }

    /// Whether each chunk of a response is a message, and not just as much as the network gave.
    fn chunks_are_messages(&self, _headers: &Headers) -> bool {
        true
    }

    /// Whether a response is whole by its own account, although its caller did not read on.
    fn shows_its_end(&self, response: &Response) -> bool {
        !response.trailers.is_empty()
    }

    /// Whether a response has so many chunks that it is stored as one.
    fn is_bulk(&self, _response: &Response) -> bool {
        false
    }

    /// Makes one chunk of a body that the network has split.
    fn join_chunks(&self, response: &mut Response) {
        response.chunks = vec![response.body()];
    }

    /// Gives a whole response the form in which this protocol's adapters record it.
    fn settle(&self, _request: &Request, _response: &mut Response) -> Result<(), Error> {
        Ok(())
    }

    /// Makes what a response says about its body's length true again, after an edit.
    fn repair_length(&self, _request: &Request, _response: &mut Response) {}

    // Injected faults.

    /// What a caller gets for `fault` in the place of `recorded`, if this call can fail so.
    fn fail(&self, fault: Injection, _request: &Request, recorded: &Response) -> Option<Response> {
        fault.in_messages(recorded)
    }

    /// The answer to a call that only a fault leads to, and that was thus never recorded.
    fn answer_unrecorded(&self, _request: &Request) -> Response {
        Injection::refusal()
    }

    /// Whether a response says that its call has failed.
    fn is_failure(&self, response: &Response) -> bool {
        response.error.is_some()
    }

    /// What it does to send a call twice, given that it mutates.
    fn repetition(&self, request: &Request) -> Repetition {
        by_verb(&request.action).with_key(idempotency::key_of(request))
    }

    /// Whether the conversation that `opening` began is undone if it breaks off after `request`.
    fn is_provisional(&self, _opening: &Request, _request: &Request) -> bool {
        false
    }
}
