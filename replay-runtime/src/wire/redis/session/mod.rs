//! The server's side of the protocol, for one client.

mod channels;
mod checks;
mod clients;
mod connection;
mod greeting;
mod input;
mod output;
mod scripts;
pub(super) mod state;
mod subscription;

pub(super) use connection::service;
