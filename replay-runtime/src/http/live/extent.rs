//! How far the old cassette followed a response that is being recorded again.
//!
//! Where a client leaves a stream is partly chance. Following it to the same point as last time
//! leaves the file alone.

use std::time::Duration;

use futures_util::stream::{self, StreamExt};

use crate::broker::Answer;
use crate::exchange::{Response, ResponseChunk, TransportErrorKind};
use crate::host::sleep;
use crate::protocol::http::reply;

/// The size of a recorded body, and how it ended.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// In events for a stream of them, and otherwise in bytes.
    pub(super) size: usize,
    is_events: bool,
    pub(super) failure: Option<TransportErrorKind>,
}

impl Extent {
    pub(super) fn of(response: &Response) -> Self {
        let is_events = reply::framing(&response.headers).is_some();
        Self {
            size: if is_events {
                response.chunks.len()
            } else {
                response.body_len()
            },
            is_events,
            failure: response.error().map(|error| error.kind()),
        }
    }

    /// Whether the client left before the end.
    pub(super) fn was_left(self) -> bool {
        matches!(
            self.failure,
            Some(TransportErrorKind::Incomplete | TransportErrorKind::Cancelled)
        )
    }

    /// What a chunk adds to the size.
    pub(super) fn size_of(self, chunk: &ResponseChunk) -> usize {
        match chunk {
            ResponseChunk::Data(_) if self.is_events => 1,
            ResponseChunk::Data(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// Ends a chunk where the client left last time, and pauses so that it can leave there again.
    pub(super) fn pause_at_end(self, chunks: Answer, pause: Duration) -> Answer {
        let mut remaining = Some(self.size);
        let paused = chunks.flat_map(move |mut item| {
            let (Some(left), Ok(chunk)) = (&mut remaining, &mut item) else {
                return stream::iter([item]).boxed();
            };
            let size = self.size_of(chunk);
            if size < *left {
                *left -= size;
                return stream::iter([item]).boxed();
            }
            let rest = match chunk {
                ResponseChunk::Data(bytes) if size > *left => Some(bytes.split_off(*left)),
                _ => None,
            };
            remaining = None;
            let after_pause = async move {
                sleep(pause).await;
                stream::iter(rest.map(ResponseChunk::Data).map(Ok))
            };
            stream::iter([item])
                .chain(stream::once(after_pause).flatten())
                .boxed()
        });
        paused.boxed()
    }
}
