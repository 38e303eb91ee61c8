//! The way to the real server.

mod catalog;
mod columns;
mod link;
mod login;
mod renumber;

pub(super) use link::Upstream;
pub(super) use login::{Canceller, Login, Progress, request_tls};
