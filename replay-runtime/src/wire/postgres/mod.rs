//! Postgres, recorded at the wire: code under test needs only another URL.
//!
//! An entry is one run of a prepared statement, or one simple query. A statement that the broker
//! refuses, such as a miss, gets an error with SQLSTATE `XX000` and the report. The test then fails
//! at its end, whatever the caller did with that error.

mod database;
mod entry;
mod json;
pub(crate) mod messages;
mod server;
mod service;
mod session;
mod types;
mod upstream;
mod url;
mod value;

#[cfg(feature = "intercept")]
pub(crate) use self::messages::Opening;
pub use self::server::Server;
#[cfg(feature = "intercept")]
pub(crate) use self::service::Service;
pub use crate::net::Listen;
