//! Protocols that are recorded at the socket, and the stand-in server that they share.
//!
//! | Part | Job |
//! |---|---|
//! | `protocol` | What a protocol says of itself, and how a stand-in for it starts |
//! | `url`, `real_server` | Where the real server is, and the TLS on the way to it |
//! | `identity` | What a server is called in a cassette |
//! | `stand_in` | What the connections to one server share: the broker, the log, the backlog |
//! | `tls`, `starttls` | What a client that asks for TLS is shown |
//! | `connection`, `json` | A buffered stream, and the JSON of entries |
//! | `call` | The path of a call, in which the guards run before anything is sent |
//! | `queue` | The calls that a client has sent behind the current one |
//! | `sql` | What SQL protocols share |

#![cfg_attr(
    not(all(feature = "intercept", feature = "postgres", feature = "redis")),
    allow(dead_code, unused_imports, reason = "each protocol uses its own part")
)]

mod call;
mod connection;
mod identity;
mod json;
mod protocol;
mod queue;
mod real_server;
#[cfg(feature = "_sql")]
mod sql;
mod stand_in;
#[cfg(feature = "_starttls")]
mod starttls;
#[cfg(feature = "_authority")]
pub(crate) mod tls;
mod url;

#[cfg(feature = "postgres")]
pub mod postgres;
#[cfg(feature = "redis")]
pub mod redis;

pub(crate) use self::protocol::SocketProtocol;
#[cfg(feature = "intercept")]
pub(crate) use self::protocol::{Intercepted, Reached};

/// The list of socket protocols, which `intercept` and the command line read.
pub(crate) const PROTOCOLS: &[&SocketProtocol] = &[
    #[cfg(feature = "postgres")]
    &postgres::PROTOCOL,
    #[cfg(feature = "redis")]
    &redis::PROTOCOL,
];

/// The protocol whose entries have this name.
pub(crate) fn named(name: &str) -> Option<&'static SocketProtocol> {
    PROTOCOLS.iter().copied().find(|it| it.name == name)
}
