//! Serving an intercepted connection: its first bytes say which adapter gets it.

mod arrival;
mod attempts;
mod direct;
mod dispatcher;
mod greeters;
#[cfg(unix)]
mod own_server;
mod proxy;
mod sniff;
mod twin;
mod web;

#[cfg(unix)]
pub(super) use arrival::Connection;
pub(super) use dispatcher::Dispatcher;
