//! One type for a client's connection, whatever it has been unwrapped from.

use std::io::Cursor;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};

pub(in crate::intercept) trait Duplex:
    AsyncRead + AsyncWrite + Send + Unpin
{
}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub(in crate::intercept) type ClientStream = Box<dyn Duplex>;

/// Puts back the bytes that have been read from a stream.
pub(super) fn rewind(stream: ClientStream, read: Vec<u8>) -> ClientStream {
    let (reader, writer) = tokio::io::split(stream);
    Box::new(tokio::io::join(Cursor::new(read).chain(reader), writer))
}
