//! Serving an intercepted connection: its first bytes say which adapter gets it.

mod attempts;
mod direct;
mod dispatcher;
mod owner;
mod sniff;
mod tls;
mod web;

pub(super) use dispatcher::Dispatcher;
