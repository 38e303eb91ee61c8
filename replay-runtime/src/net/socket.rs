//! One type for a connection to the real service, with or without TLS and a proxy.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::{Connected, Connection};

/// What a socket is read and written through.
pub(super) trait Io: Read + Write + Send {}

impl<T: Read + Write + Send> Io for T {}

/// A connection, as hyper's client takes it.
pub(crate) struct Socket {
    io: Pin<Box<dyn Io>>,
    is_proxied: bool,
}

impl Socket {
    pub(super) fn new(io: impl Io + 'static) -> Self {
        Self {
            io: Box::pin(io),
            is_proxied: false,
        }
    }

    /// Its other end is a proxy, so requests must name their whole URL.
    pub(super) fn proxied(self) -> Self {
        Self {
            is_proxied: true,
            ..self
        }
    }
}

impl Connection for Socket {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_proxied)
    }
}

impl Read for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        match self.io.as_mut().poll_read(context, buffer) {
            // Many servers close without TLS's `close_notify`. HTTP's own framing still shows a
            // cut.
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Poll::Ready(Ok(()))
            }
            polled => polled,
        }
    }
}

impl Write for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.io.as_mut().poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_shutdown(context)
    }
}
