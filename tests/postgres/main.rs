//! Postgres at the wire, with tokio-postgres as the client.
//!
//! The cassettes are committed, so no server is needed. `.ci/run postgres` records them again from
//! a real one. By hand, that is `RECORD=1 DATABASE_URL=postgres://… cargo test --test postgres`.

#[path = "../support/mod.rs"]
mod support;

mod admission;
mod bound_secrets;
mod bytes;
mod catalog;
mod concurrent;
mod copy;
mod edits;
mod expressions;
mod fake;
mod frozen;
mod guards;
mod incidental;
mod limits;
mod logins;
mod made_up;
mod misses;
mod notifications;
mod older;
mod rig;
mod secrets;
mod sessions;
mod statements;
mod strict;
mod transactions;
mod unlisted;
mod values;
mod variables;
mod wire;
