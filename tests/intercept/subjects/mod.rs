//! The tests that child processes run. Many are meant to fail, so all are ignored.

mod behaviour;
mod dns;
mod observer;
mod script;
#[cfg(unix)]
mod sockets;
mod steps;
