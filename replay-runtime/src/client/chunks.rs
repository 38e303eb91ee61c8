//! An answer, read a chunk at a time.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::{FutureExt, Stream, StreamExt};

use crate::broker::Answer;
use crate::exchange::{Error, ResponseChunk};

/// The chunks of an answer, as they arrive. If it is dropped early, the answer is recorded as
/// incomplete.
pub struct Chunks(pub(super) Answer);

/// Like [`Chunks`], as a stream.
pub struct ChunkStream(pub(super) Answer);

impl Iterator for Chunks {
    type Item = Result<ResponseChunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        // An answer for a caller that can't wait is always ready.
        self.0.next().now_or_never().flatten()
    }
}

impl Stream for ChunkStream {
    type Item = Result<ResponseChunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(context)
    }
}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").finish_non_exhaustive()
    }
}

impl fmt::Debug for ChunkStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChunkStream").finish_non_exhaustive()
    }
}
