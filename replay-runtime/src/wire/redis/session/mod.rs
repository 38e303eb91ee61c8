//! The server's side of the protocol, for one client.

pub(crate) mod channels;
pub(crate) mod connection;
pub(crate) mod output;
pub(crate) mod scripts;
pub(crate) mod state;
pub(crate) mod subscription;
