//! Serving an intercepted connection: its first bytes say which adapter gets it.

mod attempts;
mod direct;
mod dispatcher;
mod owner;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
mod sniff;
mod stream;
mod tls;
mod web;

pub(super) use dispatcher::Dispatcher;
