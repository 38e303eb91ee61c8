//! MySQL at the wire, with a small client of our own. `checks/mysql` has the real drivers.
//!
//! The cassettes of `recorded` are committed, so no server is needed. `.ci/run mysql` records them
//! again from a real one. By hand, that is `RECORD=1 MYSQL_URL=mysql://… cargo test --test mysql`.

#[path = "../support/mod.rs"]
mod support;

mod client;
mod fake;
mod frozen;
mod live;
mod recorded;
mod replayed;
