//! WebSockets, as duplex calls.
//!
//! The turns are the HTTP handshake, the opening of the socket, and each message of the client.
//! Masks, fragments, pings and an ordinary goodbye are handled here, and are not stored.

pub(crate) mod captured;
mod handshake;
mod link;
mod message;
mod session;
mod socket;

pub(super) use handshake::{serve, upgrade_of};
