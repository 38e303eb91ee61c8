//! Servers, messages, tokens and assertions shared by the test binaries.

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod authority;
pub mod bodies;
pub mod child;
pub mod codings;
pub mod messages;
pub mod packed;
pub mod play;
pub mod protobuf;
pub mod random;
pub mod reply;
pub mod rows;
pub mod runtime;
pub mod seen;
pub mod settings;
pub mod tape;
pub mod text;
pub mod tokens;
pub mod traffic;
pub mod upstream;
pub mod values;
