//! The server's side of the protocol, for one client.

mod client;
mod copy;
mod extended;
mod run;
mod startup;

pub(super) use run::service;
