//! Redis, recorded at the wire, for any client that takes a URL.
//!
//! An entry is one command, or one `MULTI` to `EXEC`. A command that the broker refuses, such as a
//! miss, gets an `ERR` reply with the report. The test then fails at its end, whatever the caller
//! did with that reply.

mod caller;
mod context;
pub(crate) mod entry;
pub(crate) mod resp;
mod server;
mod service;
pub(crate) mod session;
mod upstream;
mod url;

#[doc(hidden)]
pub use self::entry::round_trip::check_resp;
pub use self::server::Server;
#[cfg(feature = "intercept")]
pub(crate) use self::service::Service;
#[cfg(feature = "intercept")]
pub(crate) use self::upstream::RealServer;
#[cfg(feature = "intercept")]
pub(crate) use self::url::{Address, Security};
pub use crate::net::Listen;
