//! A client's connection on which all that arrives is acknowledged at once.
//!
//! A client with Nagle's algorithm, as redis-rs is, keeps a second command back until the first has
//! been acknowledged. Otherwise that would be with its reply, and the two would look sequential.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;

use super::endpoint::Stream;

pub(crate) fn acknowledging(stream: TcpStream) -> Stream {
    let (reader, writer) = stream.into_split();
    Box::new(tokio::io::join(Acknowledging(reader), writer))
}

/// The half that reads.
struct Acknowledging(OwnedReadHalf);

impl AsyncRead for Acknowledging {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.0).poll_read(context, buffer))?;
        // The kernel forgets this option as soon as there is a reply to go with.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_quickack(self.0.as_ref(), true);
        Poll::Ready(Ok(()))
    }
}
