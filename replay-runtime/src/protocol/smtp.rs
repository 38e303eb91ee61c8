//! SMTP, as its adapter records it. The target is a mail's recipients, and the body its message.

use std::borrow::Cow;

use super::injection::{Injection, Repetition};
use super::rules::Protocol;
use crate::exchange::{Request, Response};
use crate::order::Effect;
use crate::syntax::url::Target;

/// Not `smtp`: programs may use that name for calls of their own, which keep the generic rules.
pub(crate) const NAME: &str = "smtp-wire";

/// The action of a whole mail. Any other is a command's own name.
pub(crate) const SEND: &str = "SEND";

/// The rules for SMTP.
pub(super) struct Smtp;

impl Protocol for Smtp {
    fn title(&self, request: &Request) -> String {
        format!("smtp {} {}", request.action, request.target)
    }

    fn path_noun(&self) -> &'static str {
        "recipients"
    }

    fn split_target<'a>(&self, target: &'a str) -> Target<'a> {
        Target::opaque(target)
    }

    /// A document in a mail is data like any other.
    fn carries_json_rpc(&self) -> bool {
        false
    }

    /// A server that takes a mail says under which id it has queued it.
    fn steady_response<'r>(&self, response: &'r Response) -> Cow<'r, Response> {
        match &response.chunks[..] {
            [reply] if reply.starts_with(b"250 ") && !reply.contains(&b'\n') => {
                Cow::Owned(Response {
                    chunks: vec![reply.slice(..3)],
                    ..response.clone()
                })
            }
            _ => Cow::Borrowed(response),
        }
    }

    /// Nothing tells a mail that went out twice from two mails.
    fn repetition(&self, _: &Request) -> Repetition {
        Repetition::Harmful
    }

    fn mutates(&self, request: &Request) -> bool {
        request.action == SEND
    }

    fn effect(&self, request: &Request) -> Effect {
        match self.mutates(request) {
            true => Effect::Write,
            false => Effect::None,
        }
    }

    fn is_framing_header(&self, _: &str) -> bool {
        true
    }

    fn fail(&self, fault: Injection, request: &Request, recorded: &Response) -> Option<Response> {
        let reply = match fault {
            _ if request.action != SEND => return None,
            Injection::Refused | Injection::Lost => return fault.in_messages(recorded),
            Injection::Unavailable => "451 4.3.0 Try again later",
            Injection::ServerError => "554 5.3.0 Transaction failed",
            _ => return None,
        };
        Some(Response::new().with_chunk(reply))
    }

    fn is_failure(&self, response: &Response) -> bool {
        response.error.is_some() || !response.body().starts_with(b"2")
    }
}
