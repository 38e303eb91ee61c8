//! Holds no code. It has `cargo test` compile the Rust in the manual.
//!
//! The recipes of `docs/clients.md` need SDKs, so `checks/sdks` compares them with its own tests.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("../docs/guide.md")]
mod guide {}

#[doc = include_str!("../docs/matching.md")]
mod matching {}

#[doc = include_str!("../docs/postgres.md")]
mod postgres {}

#[doc = include_str!("../docs/redis.md")]
mod redis {}

#[doc = include_str!("../docs/secrets.md")]
mod secrets {}

#[doc = include_str!("../docs/shared.md")]
mod shared {}

#[doc = include_str!("../docs/traits.md")]
mod traits {}

#[doc = include_str!("../docs/websocket.md")]
mod websocket {}

#[doc = include_str!("../docs/smtp.md")]
mod smtp {}

#[doc = include_str!("../docs/mysql.md")]
mod mysql {}

#[doc = include_str!("../replay-macros/src/cassette/manual.md")]
mod cassette {}

#[doc = include_str!("../replay-macros/src/replayable/manual.md")]
mod replayable {}
