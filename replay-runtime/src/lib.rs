//! Record a test's calls to any service once, then replay them offline, with no secret stored.
//!
//! ```no_run,test_harness
//! use replay_runtime::{cassette, secret};
//! # fn latest_tag(_repository: &str, _token: &str) -> String { String::new() }
//!
//! #[cassette("github/latest_release")]
//! #[test]
//! fn finds_the_latest_release() {
//!     let tag = latest_tag("rust-lang/rust", &secret("GITHUB_TOKEN"));
//!     assert_eq!(tag, "1.95.0");
//! }
//! ```
//!
//! `RECORD=1 cargo test` runs this against the real service and writes
//! `tests/cassettes/github/latest_release.json`. Plain `cargo test` replays it, with no network and
//! no token, and fails on any call that is changed, extra or missing.
//!
//! # What is recorded
//!
//! Each test runs in a process of its own, and whatever it connects to is recorded or blocked.
//! That takes no change to the code under test. A server that the test starts is left alone.
//!
//! `intercept = false` opts a test out, and so does turning off the default feature `intercept`.
//! Then only calls through these adapters are recorded. They work under interception too:
//!
//! | The code takes | Give it | Feature |
//! |---|---|---|
//! | a `reqwest::Client` | `http::client()` | `reqwest` |
//! | a reqwest-middleware client | `http::Middleware` | `middleware` |
//! | a tower service: hyper, tonic | `http::Layer` | `tower` |
//! | a base URL | `http::Server` | `server` |
//! | a proxy, or is a child process | `http::Proxy` | `proxy` |
//! | a Postgres driver | `postgres::Server` | `postgres` |
//! | a MySQL or MariaDB driver | `mysql::Server` | `mysql` |
//! | a WebSocket URL | `http::Server`, `http::Proxy` | `websocket` |
//! | a Redis URL | `redis::Server` | `redis` |
//! | a mail server's URL | `smtp::Server` | `smtp` |
//! | a trait of your own | a wrapper from [`macro@replayable`] | |
//! | any function | [`call`], [`call_async`] | |
//! | any other protocol | a [`Client`] | |
//!
//! TLS is done by graviola, which needs no C compiler. On a processor that it does not support,
//! turn on `ring` or `aws-lc-rs`.
//!
//! Set-up that tests share, such as a login, goes in [`shared`] or [`shared_async`].
//!
//! # Modes
//!
//! | `RECORD` | [`Mode`] |
//! |---|---|
//! | unset | Replays. Never goes live and never writes |
//! | `1` | Every call goes live. A passing test replaces its cassette |
//! | `auto` | Only calls that are not recorded go live |
//! | `verify` | Recorded calls go live, mutating ones too, and the answers are compared |
//! | `live` | Every call goes live. No cassette is read or written |
//!
//! # Matching and secrets
//!
//! A call is matched by its action, target and body, and each entry is used once. Values from
//! [`secret`] and under well-known names are replaced with placeholders. If anything that looks
//! like a token is left, nothing is written.
//!
//! The settings are methods of [`BrokerBuilder`], options of [`macro@cassette`], and keys of a
//! `cassette.toml`. A [`Broker`] also works without the macro.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod broker;
mod cassette;
mod client;
mod exchange;
mod harness;
mod host;
#[cfg(feature = "_http")]
pub mod http;
#[cfg(feature = "intercept")]
mod intercept;
mod launch;
mod matching;
#[cfg(feature = "_net")]
mod net;
mod order;
mod protocol;
mod report;
mod secrets;
mod settings;
mod syntax;
mod values;
#[cfg(feature = "_wire")]
mod wire;

pub use replay_macros::{cassette, replayable};

pub use crate::broker::{Broker, BrokerBuilder, Mode, Outcome, Stub};
pub use crate::cassette::{Cassette, CassetteStore, Change, Entry, FileStore, MemoryStore};
pub use crate::client::{ChunkStream, Chunks, Client, call, call_async};
pub use crate::exchange::{
    Error, ErrorKind, Headers, Request, Response, ResponseChunk, TransportError,
    TransportErrorKind, printable,
};
pub use crate::harness::{
    Bound, Entered, InCassette, bind, cassette_dir, secret, shared, shared_async,
};
pub use crate::secrets::Finding;
pub use crate::settings::Settings;
#[cfg(feature = "mysql")]
pub use crate::wire::mysql;
#[cfg(feature = "postgres")]
pub use crate::wire::postgres;
#[cfg(feature = "redis")]
pub use crate::wire::redis;
#[cfg(feature = "smtp")]
pub use crate::wire::smtp;

#[doc(hidden)]
pub mod __cli;

/// For the macros, and for this repository's tests. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use replay_macros::apply_options;

    pub use crate::client::replayable;
    pub use crate::harness::{Test, own_runtime};
    pub use crate::launch::launch;
    pub use crate::settings::selector::check_selector;
    #[cfg(feature = "redis")]
    pub use crate::wire::redis::check_resp;
}
