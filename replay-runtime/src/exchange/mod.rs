//! Requests, responses and errors: plain data for any protocol.

mod digest;
mod error;
mod headers;
mod printable;
mod request;
mod response;
mod transport;

pub(crate) use digest::{digest, short_digest};
pub use error::{Error, ErrorKind, FileFlaw, file_flaw};
pub use headers::Headers;
pub use printable::printable;
pub(crate) use printable::{counted, did_you_mean, line_at, shorten};
pub use request::Request;
pub use response::{Response, ResponseChunk};
pub use transport::{TransportError, TransportErrorKind};
