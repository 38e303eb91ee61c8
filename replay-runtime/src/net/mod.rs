//! Sockets, TLS and the clock, for the adapters of every protocol.

#[cfg(feature = "_authority")]
mod authority;
#[cfg(any(feature = "redis", feature = "websocket"))]
mod backlog;
#[cfg(feature = "_listener")]
mod connector;
#[cfg(feature = "_net")]
mod dialer;
#[cfg(feature = "_net")]
mod listen;
#[cfg(feature = "_net")]
mod listener;
#[cfg(feature = "proxy")]
pub(crate) mod loopback_tls;
#[cfg(feature = "_listener")]
mod socket;
#[cfg(feature = "_net")]
pub(crate) mod tls;
#[cfg(feature = "postgres")]
pub(crate) mod unverified;
#[cfg(feature = "proxy")]
pub(crate) mod variables;
#[cfg(feature = "_net")]
mod verifier;

#[cfg(feature = "_authority")]
pub(crate) use authority::Authority;
#[cfg(any(feature = "redis", feature = "websocket"))]
pub(crate) use backlog::Backlog;
#[cfg(feature = "_listener")]
pub(crate) use connector::{Connector, HttpVersion};
#[cfg(feature = "_net")]
pub(crate) use dialer::Dialer;
#[cfg(feature = "_net")]
pub use listen::Listen;
#[cfg(feature = "_net")]
pub(crate) use listen::Observer;
#[cfg(feature = "_listener")]
pub(crate) use listener::Listener;
