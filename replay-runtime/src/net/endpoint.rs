//! Where a server listens, and one type for a connection to it.

use std::path::PathBuf;

use tokio::io::{AsyncRead, AsyncWrite};

/// A place to connect to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Endpoint {
    /// The host is a name or an IP address, with or without brackets.
    Tcp { host: String, port: u16 },
    #[cfg_attr(not(feature = "intercept"), allow(dead_code))]
    Unix(PathBuf),
}

impl Endpoint {
    /// A Unix socket stands for any port.
    pub(super) fn may_have_port(&self, wanted: u16) -> bool {
        !matches!(self, Self::Tcp { port, .. } if *port != wanted)
    }
}

/// What a [`Stream`] is read and written through.
pub(crate) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// A connection of any kind, with or without TLS.
pub(crate) type Stream = Box<dyn Io>;

/// Puts back the bytes that have been read from a stream.
#[cfg(all(feature = "_wire", feature = "_authority"))]
pub(crate) fn rewind(stream: Stream, read: Vec<u8>) -> Stream {
    use tokio::io::AsyncReadExt;

    if read.is_empty() {
        return stream;
    }
    let (reader, writer) = tokio::io::split(stream);
    Box::new(tokio::io::join(
        std::io::Cursor::new(read).chain(reader),
        writer,
    ))
}
