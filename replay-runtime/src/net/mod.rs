//! Listeners, connections and TLS, for the adapters of every protocol.

#[cfg(feature = "_authority")]
pub(crate) mod authority;
#[cfg(any(feature = "_wire", feature = "websocket"))]
#[allow(dead_code, reason = "each protocol counts its work in its own way")]
mod backlog;
#[cfg(feature = "_listener")]
mod connector;
mod dialer;
mod endpoint;
pub(crate) mod handshake;
mod listen;
mod listener;
#[cfg(feature = "proxy")]
pub(crate) mod loopback_tls;
mod opened;
#[cfg(feature = "_listener")]
mod outbound;
#[cfg(feature = "_wire")]
mod prompt;
mod provider;
#[cfg(feature = "_listener")]
mod socket;
pub(crate) mod tls;
pub(crate) mod trust;
#[cfg(feature = "proxy")]
pub(crate) mod variables;
mod verifier;

#[cfg(all(feature = "intercept", unix))]
pub(crate) use self::listener::is_own as is_own_listener;
#[cfg(feature = "_authority")]
pub(crate) use authority::Authority;
#[cfg(any(feature = "_wire", feature = "websocket"))]
pub(crate) use backlog::Backlog;
#[cfg(feature = "intercept")]
pub(crate) use connector::is_behind_proxy;
#[cfg(feature = "_listener")]
pub(crate) use connector::{Connector, HttpVersion};
pub(crate) use dialer::Dialer;
#[cfg(all(feature = "intercept", unix))]
pub(crate) use dialer::unix_address;
#[cfg(all(feature = "_wire", feature = "_authority"))]
pub(crate) use endpoint::rewind;
#[cfg(feature = "_wire")]
pub(crate) use endpoint::{Endpoint, Stream};
pub use listen::Listen;
pub(crate) use listen::Observer;
#[cfg(feature = "_listener")]
pub(crate) use listener::Listener;
#[cfg(feature = "_wire")]
pub(crate) use opened::{Offer, Opened};
#[cfg(feature = "_wire")]
pub(crate) use prompt::acknowledging;
