//! Redis, recorded at the wire, for any client that takes a URL.
//!
//! An entry is one command, or one `MULTI` to `EXEC`. A command that the broker refuses, such as a
//! miss, gets an `ERR` reply with the report. The test then fails at its end, whatever the caller
//! did with that reply.

mod caller;
mod channels;
mod command;
mod connection;
mod context;
mod frame;
mod output;
mod reader;
mod reply;
mod request;
mod round_trip;
mod scripts;
mod server;
mod service;
mod session;
mod stored;
mod subscription;
mod upstream;
mod url;

#[doc(hidden)]
pub use self::round_trip::check_resp;
pub use self::server::Server;
#[cfg(feature = "intercept")]
pub(crate) use self::{
    service::Service,
    upstream::RealServer,
    url::{Address, Security},
};
pub use crate::net::Listen;
