//! Redis at the wire, with redis-rs as the client.
//!
//! The tests in `recorded` replay cassettes of a real server, which `.ci/steps/redis` records again.
//! The others record a server that says what they tell it to.

#[path = "../support/mod.rs"]
mod support;

mod fake;
mod rig;

mod admission;
mod bound_secrets;
mod bytes;
mod faults;
mod frozen;
mod guards;
mod limits;
mod matching;
mod noise;
mod recorded;
mod secrets;
mod strict;
mod upstream;
