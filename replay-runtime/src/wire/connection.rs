//! A buffered stream to a client or a server, from which a protocol reads its messages.

use std::fmt;
use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes, BytesMut};
use futures_util::future::{Either, select};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::net::Stream;
use crate::syntax::MAX_BODY;

/// The least room that a read is given.
const READ_SIZE: usize = 8 << 10;

/// What is wrong with a message.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub(crate) String);

impl Malformed {
    pub(crate) fn new(problem: impl Into<String>) -> Self {
        Self(problem.into())
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Why no message could be read.
#[derive(Debug)]
pub(crate) enum WireError {
    Io(io::Error),
    Malformed(Malformed),
    /// The message is over the limit for a body.
    TooLarge(Malformed),
}

impl From<io::Error> for WireError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Malformed> for WireError {
    fn from(error: Malformed) -> Self {
        Self::Malformed(error)
    }
}

impl From<WireError> for io::Error {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Io(error) => error,
            WireError::TooLarge(_) => io::ErrorKind::FileTooLarge.into(),
            WireError::Malformed(problem) => Self::new(io::ErrorKind::InvalidData, problem.0),
        }
    }
}

/// A buffered stream. It writes while it waits to read, so two busy peers can't block each other.
///
/// No message is lost if one of its futures is dropped.
pub(crate) struct Connection {
    io: Stream,
    input: BytesMut,
    /// What is still to be sent.
    pub(crate) output: BytesMut,
}

impl Connection {
    pub(crate) fn new(io: Stream) -> Self {
        Self {
            io,
            input: BytesMut::new(),
            output: BytesMut::new(),
        }
    }

    /// Takes the stream, for TLS to start on.
    pub(crate) async fn take_stream(&mut self) -> Result<Stream, WireError> {
        self.drain().await?;
        if !self.input.is_empty() {
            return Err(Malformed::new("plain text came where TLS should start").into());
        }
        Ok(self.disconnect())
    }

    /// Likewise, for a client that starts its TLS without waiting for a reply.
    #[cfg(feature = "_starttls")]
    pub(crate) fn take_stream_with_input(&mut self) -> Stream {
        let input = self.input.split().to_vec();
        crate::net::rewind(self.disconnect(), input)
    }

    /// Leaves a connection whose peer has left.
    pub(crate) fn disconnect(&mut self) -> Stream {
        std::mem::replace(self, Self::new(Box::new(tokio::io::empty()))).io
    }

    /// Waits until the peer has left. What it sends until then is kept.
    pub(crate) async fn closed(&mut self, mut on_input: impl FnMut()) {
        while self.input.len() < MAX_BODY {
            if !self.input.is_empty() {
                on_input();
            }
            if self.fill(self.input.len() + 1).await.is_err() {
                return;
            }
        }
        std::future::pending().await
    }

    /// Runs `work`, unless the peer leaves first.
    pub(crate) async fn unless_closed<T>(
        &mut self,
        work: impl Future<Output = T>,
    ) -> io::Result<T> {
        match select(pin!(work), pin!(self.closed(|| {}))).await {
            Either::Left((done, _)) => Ok(done),
            Either::Right(_) => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// The bytes up to a line feed, and that. `None` if they are more than `limit`.
    pub(crate) async fn line(&mut self, limit: usize) -> io::Result<Option<Bytes>> {
        let mut searched = 0;
        loop {
            let end = memchr::memchr(b'\n', &self.input[searched..]).map(|at| searched + at + 1);
            match end {
                Some(end) if end <= limit => return self.take(end).await.map(Some),
                _ if self.input.len() >= limit => return Ok(None),
                _ => searched = self.input.len(),
            }
            self.fill(searched + 1).await?;
        }
    }

    pub(crate) fn has_input(&self) -> bool {
        !self.input.is_empty()
    }

    /// Sends all output. It reads meanwhile, for a peer that reads only once it has written.
    pub(crate) async fn drain(&mut self) -> io::Result<()> {
        poll_fn(|context| {
            let flushed = self.poll_flush(context);
            while flushed.is_pending() && self.input.len() < MAX_BODY {
                if !matches!(self.poll_input(context), Poll::Ready(Ok(()))) {
                    break;
                }
            }
            flushed
        })
        .await
    }

    /// Sends all output, and ends the stream. A peer that has left needs neither.
    pub(crate) async fn close(mut self) {
        if self.drain().await.is_ok() {
            let _ = self.io.shutdown().await;
        }
    }

    pub(crate) async fn peek<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        self.fill(N).await?;
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.input[..N]);
        Ok(bytes)
    }

    pub(crate) async fn take(&mut self, length: usize) -> io::Result<Bytes> {
        self.fill(length).await?;
        Ok(self.input.split_to(length).freeze())
    }

    async fn fill(&mut self, length: usize) -> io::Result<()> {
        while self.input.len() < length {
            poll_fn(|context| self.poll_read(context)).await?;
        }
        Ok(())
    }

    fn poll_read(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if let Poll::Ready(Err(_)) = self.poll_flush(context) {
            // The peer may have said why it left, and reading fails once that has been read.
            self.output.clear();
        }
        self.poll_input(context)
    }

    fn poll_input(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.input.reserve(READ_SIZE);
        Poll::Ready(
            match ready!(pin!(self.io.read_buf(&mut self.input)).poll(context))? {
                0 => Err(io::ErrorKind::UnexpectedEof.into()),
                _ => Ok(()),
            },
        )
    }

    fn poll_flush(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.output.is_empty() {
            match ready!(Pin::new(&mut self.io).poll_write(context, &self.output))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.output.advance(written),
            }
        }
        Pin::new(&mut self.io).poll_flush(context)
    }
}
