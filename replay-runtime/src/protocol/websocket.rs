//! The messages of a WebSocket. Its handshake is an HTTP call, and the first of the conversation.

use super::injection::{Injection, Repetition};
use super::rules::Protocol;
use crate::exchange::{Request, Response};
use crate::syntax::url::Target;

/// Not `websocket`: programs use that name for calls of their own, which keep the generic rules.
pub(crate) const NAME: &str = "websocket-wire";

// The actions. The response to each is what the server sent before the client's next message.
#[cfg(feature = "websocket")]
pub(crate) const OPEN: &str = "open";
pub(crate) const TEXT: &str = "text";
pub(crate) const BINARY: &str = "binary";
pub(crate) const CLOSE: &str = "close";

// A close frame: the headers of a request, or the trailers of a response.
pub(crate) const CLOSE_CODE: &str = "close-code";
#[cfg(feature = "websocket")]
pub(crate) const CLOSE_REASON: &str = "close-reason";

/// The rules for WebSocket messages. The target is the socket's URL, without its query.
pub(super) struct WebSocket;

impl Protocol for WebSocket {
    fn title(&self, request: &Request) -> String {
        format!("websocket {} {}", request.action, request.target)
    }

    fn action_noun(&self) -> &'static str {
        "kind of message"
    }

    fn path_noun(&self) -> &'static str {
        "path"
    }

    fn split_target<'a>(&self, target: &'a str) -> Target<'a> {
        Target::web(target)
    }

    fn is_status_header(&self, name: &str) -> bool {
        name == CLOSE_CODE
    }

    fn is_duplex(&self) -> bool {
        true
    }

    fn mutates(&self, request: &Request) -> bool {
        matches!(request.action.as_str(), TEXT | BINARY)
    }

    fn waits_for_others(&self, _: &Request) -> bool {
        true
    }

    /// A socket may be left at any time, and no message is ever cut in two by that.
    fn shows_its_end(&self, _: &Response) -> bool {
        true
    }

    /// A broken socket is all that a message can meet with, apart from a reply that makes no sense.
    fn fail(&self, fault: Injection, request: &Request, recorded: &Response) -> Option<Response> {
        let can_fail = matches!(
            fault,
            Injection::Lost | Injection::CutShort | Injection::Malformed
        );
        let response = fault.in_messages(recorded);
        response.filter(|_| can_fail && request.action != CLOSE)
    }

    /// Nothing tells an order from a subscription, which a client rightly sends on each new socket.
    fn repetition(&self, _: &Request) -> Repetition {
        Repetition::Unknown
    }
}
