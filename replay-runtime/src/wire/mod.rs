//! Protocols that are recorded at the socket, and the stand-in server that they share.
//!
//! | Part | Job |
//! |---|---|
//! | `protocol` | What a protocol says of itself, and how a stand-in for it starts |
//! | `url`, `real_server` | Where the real server is, and the TLS on the way to it |
//! | `identity` | What a server is called in a cassette |
//! | `stand_in` | What the connections to one server share: the broker, the log, the backlog |
//! | `tls`, `starttls` | What a client that asks for TLS is shown |
//! | `encryption` | That a client which had TLS still has it in replay |
//! | `end` | Why a session is over, and what that does to the test |
//! | `connection`, `json` | A buffered stream, and the JSON of entries |
//! | `call` | The path of a call, in which the guards run before anything is sent |
//! | `queue` | The calls that a client has sent behind the current one |
//! | `sql` | What SQL protocols share |

#![cfg_attr(
    not(all(
        feature = "intercept",
        feature = "mysql",
        feature = "postgres",
        feature = "redis",
        feature = "smtp"
    )),
    allow(dead_code, unused_imports, reason = "each protocol uses its own part")
)]

mod call;
mod connection;
mod encryption;
mod end;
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

#[cfg(feature = "mysql")]
pub mod mysql;
#[cfg(feature = "postgres")]
pub mod postgres;
#[cfg(feature = "redis")]
pub mod redis;
#[cfg(feature = "smtp")]
pub mod smtp;

pub(crate) use self::protocol::{FirstSpeaker, SocketProtocol};
#[cfg(feature = "intercept")]
pub(crate) use self::protocol::{Intercepted, Reached};

use self::url::Url;
use crate::broker::Broker;
use crate::net::Endpoint;

/// The list of socket protocols, which `intercept` and the command line read.
pub(crate) const PROTOCOLS: &[&SocketProtocol] = &[
    #[cfg(feature = "mysql")]
    &mysql::PROTOCOL,
    #[cfg(feature = "postgres")]
    &postgres::PROTOCOL,
    #[cfg(feature = "redis")]
    &redis::PROTOCOL,
    #[cfg(feature = "smtp")]
    &smtp::PROTOCOL,
];

/// The protocol whose entries have this name.
pub(crate) fn named(name: &str) -> Option<&'static SocketProtocol> {
    PROTOCOLS.iter().copied().find(|it| it.name == name)
}

/// The protocol of each server that the cassette has.
pub(crate) fn recorded(broker: &Broker) -> Vec<&'static SocketProtocol> {
    let servers = broker
        .replayed_cassette()
        .into_iter()
        .flat_map(|own| &own.surroundings.servers);
    servers
        .filter_map(|server| named(&server.protocol))
        .collect()
}

/// Whether the server at `endpoint` greets its clients in `protocol`, going by a URL in the
/// environment or by its port. `None` if neither tells.
pub(crate) fn greets_at(
    protocol: &SocketProtocol,
    endpoint: &Endpoint,
    has_tls: bool,
) -> Option<bool> {
    let FirstSpeaker::Server {
        ports, tls_ports, ..
    } = protocol.first_speaker
    else {
        return Some(false);
    };
    let usual = protocol.schemes[0];
    let mut urls = identity::urls_at(protocol.kind(), endpoint);
    if let Some(Url { scheme, .. }) = urls.find(|url| url.port.is_some()) {
        let starts_with_tls = scheme.strip_prefix(usual) == Some("s");
        return Some(protocol.schemes.contains(&&*scheme) && starts_with_tls == has_tls);
    }
    match endpoint {
        Endpoint::Tcp { port, .. } if ports.contains(port) => Some(!has_tls),
        Endpoint::Tcp { port, .. } if tls_ports.contains(port) => Some(has_tls),
        Endpoint::Tcp { port, .. } => PROTOCOLS
            .iter()
            .any(|own| own.usual_port == *port)
            .then_some(false),
        Endpoint::Unix(path) => path
            .file_name()?
            .to_str()?
            .starts_with(usual)
            .then_some(!has_tls),
    }
}
