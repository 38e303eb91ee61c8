//! What differs between protocols. The layers below ask a [`Protocol`], and never name one.

pub(crate) mod function;
mod generic;
pub(crate) mod http;
pub(crate) mod idempotency;
pub(crate) mod injection;
pub(crate) mod json_rpc;
pub(crate) mod migration;
pub(crate) mod names;
pub(crate) mod network;
pub(crate) mod parts;
pub(crate) mod postgres;
pub(crate) mod redis;
mod rules;
pub(crate) mod smtp;
pub(crate) mod sql;
pub(crate) mod telling;
pub(crate) mod websocket;

use self::function::Function;
use self::generic::Generic;
use self::http::Http;

use self::redis::Redis;
pub(crate) use self::rules::{IGNORED, Protocol, Unnamed};
use self::websocket::WebSocket;
use crate::exchange::{Request, Response};
use crate::syntax::url::Target;

/// The rules for a protocol of which nothing is known.
pub(crate) const GENERIC: &dyn Protocol = &Generic;

/// The rules for a request's `protocol`. This is the list of all protocols.
pub(crate) fn named(name: &str) -> &'static dyn Protocol {
    match name {
        http::NAME => &Http,
        function::NAME => &Function,
        network::NAME => &network::Network,
        sql::MYSQL => &sql::Dialect::MySql,
        postgres::NAME => &sql::Dialect::Postgres,
        redis::NAME => &Redis,
        smtp::NAME => &smtp::Smtp,
        websocket::NAME => &WebSocket,
        _ => &Generic,
    }
}

/// The rules for a call whose request is sealed, going by its response.
pub(crate) fn guess(response: &Response) -> &'static dyn Protocol {
    match response.status {
        Some(_) => &Http,
        None => &Generic,
    }
}

/// What is known of a sealed request: its action, and the likeliest protocol for its response.
pub(crate) fn guess_request(action: &str, response: &Response) -> Request {
    Request::new(
        response.status.map_or(function::NAME, |_| http::NAME),
        action,
        "",
    )
}

impl Request {
    /// The rules of this request's protocol.
    pub(crate) fn rules(&self) -> &'static dyn Protocol {
        named(&self.protocol)
    }

    pub(crate) fn target_parts(&self) -> Target<'_> {
        self.rules().split_target(&self.target)
    }

    /// Names the service that it goes to. A host may speak several protocols. Where targets name
    /// no host, a header names the server.
    pub(crate) fn service(&self) -> String {
        match self.target_parts().host {
            "" => format!("{} {}", self.protocol, self.headers.text(names::SERVER)),
            host => host.to_owned(),
        }
    }

    /// The line that names this call in reports. Only for a request that has been redacted.
    pub(crate) fn title(&self) -> String {
        self.rules().title(self).trim_end().to_owned()
    }
}
