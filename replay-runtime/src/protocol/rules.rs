//! The questions that matching, redaction and the broker ask about a protocol.
//!
//! The default answers suit a protocol of which nothing is known, so each one states only how it
//! differs. Header names are in lower case.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use super::injection::{Injection, Repetition, by_verb};
use super::migration::MigrationPart;
use super::{idempotency, names};
use crate::exchange::{Request, Response};
use crate::order::Effect;
use crate::syntax::url::Target;

/// Takes the place of a value that is not matched, where leaving it out would hide something.
pub(crate) const IGNORED: &str = "IGNORED";

/// What a value with no name can be.
#[derive(Clone, Copy)]
pub(crate) enum Unnamed {
    Id,
    Amount,
    Anything,
}

/// The rules of one protocol.
pub(crate) trait Protocol: Sync {
    /// Whether the rules in `http/rules.rs` apply, which no other protocol needs to know of.
    fn is_http(&self) -> bool {
        false
    }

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

    /// A target without what only traces the call.
    fn without_traces<'a>(&self, target: &'a str) -> Cow<'a, str> {
        Cow::Borrowed(target)
    }

    /// A target without the spacing and the comments that mean nothing. Only keys have it so.
    fn compact_target<'a>(&self, target: &'a str) -> Cow<'a, str> {
        Cow::Borrowed(target)
    }

    /// Where a target has a name that lasts only as long as a session, each with whether it is given
    /// there. A client may choose any.
    fn session_names(&self, _request: &Request) -> Vec<(Range<usize>, bool)> {
        Vec::new()
    }

    /// Whether a field of a body differs on every run, and says nothing about the call.
    fn is_volatile_field(&self, name: &[u8]) -> bool {
        names::is_idempotency_key(name)
    }

    /// The test for the volatile parameters of `pairs`, which is a query or a form.
    fn volatile_parameters(&self, pairs: &[u8]) -> fn(&[u8]) -> bool {
        names::volatile_parameters(pairs)
    }

    /// Whether a body in the form of JSON-RPC is that, so that its id is volatile.
    fn carries_json_rpc(&self) -> bool {
        true
    }

    // Which values are ids.

    /// What the values with no name are, among a call's arguments and in its answer.
    fn unnamed_values(&self, _request: &Request) -> [Unnamed; 2] {
        [Unnamed::Anything; 2]
    }

    /// Whether a request holds several commands, so that its target names no one thing.
    fn is_batch(&self, _request: &Request) -> bool {
        false
    }

    // What is noise in a response.

    /// A response, without what changes by chance in its body. It is only compared, never stored.
    fn steady_response<'r>(&self, response: &'r Response) -> Cow<'r, Response> {
        Cow::Borrowed(response)
    }

    /// Whether a caller needs this header to read the response, whatever `keep` says.
    fn is_framing_header(&self, name: &str) -> bool {
        names::describes_body(name) || self.is_status_header(name)
    }

    /// Whether a header or a trailer tells how the call ended, as a status does.
    fn is_status_header(&self, _name: &str) -> bool {
        false
    }

    // Guards.

    /// Whether a call may change something at the service.
    fn mutates(&self, _request: &Request) -> bool {
        true
    }

    /// The name that a service or a program has given to what a call does, if there is one.
    fn operation_name<'r>(&self, _request: &'r Request) -> &'r str {
        ""
    }

    /// Like [`Self::effect`], once the call's answer is known.
    fn recorded_effect(&self, request: &Request, _response: &Response) -> Effect {
        self.effect(request)
    }

    /// What a call does, as far as its order among the others goes.
    fn effect(&self, request: &Request) -> Effect {
        if self.mutates(request) {
            Effect::Write
        } else {
            Effect::Read
        }
    }

    /// Whether a call is answered only once something else has happened. That other calls begin
    /// meanwhile says nothing of how they are ordered among themselves.
    fn waits_for_others(&self, _request: &Request) -> bool {
        false
    }

    /// How long an answer may be held back before a usual client's own timer could fire.
    fn longest_hold(&self, _request: &Request) -> Option<Duration> {
        None
    }

    /// What part a call may have in migrating a schema.
    fn migration_part(&self, _request: &Request) -> Option<MigrationPart> {
        None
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

    /// Whether a response is whole by its own account, although its caller did not read on.
    fn shows_its_end(&self, response: &Response) -> bool {
        !response.trailers.is_empty()
    }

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
