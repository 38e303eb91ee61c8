//! The server's side of the protocol, for one client.

mod changes;
mod database;
mod run;
mod sql;
mod startup;

pub(super) use run::service;
