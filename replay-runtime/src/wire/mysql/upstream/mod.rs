//! The client's side of the protocol, towards the real server.

mod link;
mod password;

pub(super) use link::Upstream;
pub(super) use password::Prover;
