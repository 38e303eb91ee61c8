//! The tests that child processes run. Many are meant to fail, so all are ignored.

mod behaviour;
mod dns;
mod functions;
mod observer;
mod script;
#[cfg(unix)]
mod sockets;
mod steps;
