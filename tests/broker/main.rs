//! The path of a call: modes, routing, guards, responders and the verdict.
//!
//! Every service here is a closure, so no test opens a socket.

#[path = "../support/mod.rs"]
mod support;

mod concurrency;
mod functions;
mod guards;
mod ledger;
mod modes;
mod order;
mod responders;
mod routing;
mod streams;
mod strict;
mod stubs;
mod verify;
