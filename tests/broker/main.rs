//! The runtime without the macro. Every service here is a closure, so no test opens a socket.

#[path = "../support/mod.rs"]
mod support;

mod messages;
mod play;

mod api;
mod bodies;
mod calls;
mod files;
mod frozen;
mod layout;
mod manual;
mod matching;
mod policy;
mod reports;
mod rows;
mod secrets;
mod settings;
