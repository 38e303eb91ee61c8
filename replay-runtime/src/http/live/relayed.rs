//! Recording a stream for a client of which only its socket can be seen.

use std::pin::Pin;
use std::sync::mpsc::{self, SyncSender};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::stream::{Stream, StreamExt};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::extent::Extent;
use crate::broker::{Answer, Broker, LiveCall, Source};
use crate::exchange::{Error, Request, ResponseChunk, TransportErrorKind};
use crate::host::durations::{CATCH_UP, WAITING, WAITING_AGAIN};
use crate::host::listener_time::{sleep, timeout};
use crate::syntax::Media;

/// An answer that is read on to its old extent once the client has left.
pub(super) struct RelayedAnswer {
    /// Taken when the client leaves.
    reader: Option<Reader>,
    /// Ends once the client has stayed long enough to count as waiting.
    stay: JoinSet<()>,
}

/// Reads an answer, and counts how much of it has come.
struct Reader {
    answer: Answer,
    size: usize,
    previous: Option<Extent>,
    /// Keeps the run from ending while the old extent is being approached. Gone once it is reached.
    progress: Option<SyncSender<()>>,
}

impl RelayedAnswer {
    pub(super) fn new(
        broker: &Broker,
        live_call: Box<LiveCall>,
        source: Source,
        previous: Option<Extent>,
    ) -> Self {
        let note_waiting = live_call.waiting_notice();
        let mut stay = JoinSet::new();
        match patience(&live_call.request, previous) {
            None => note_waiting(),
            Some(patience) => {
                stay.spawn(async move {
                    sleep(patience).await;
                    note_waiting();
                });
            }
        }
        let answer = live_call.answer(source);
        let progress = previous.map(|_| {
            let (progress, reports) = mpsc::sync_channel(1);
            broker.before_finish(move || while reports.recv_timeout(CATCH_UP).is_ok() {});
            progress
        });
        let reader = Reader {
            answer,
            size: 0,
            previous,
            progress,
        };
        Self {
            reader: Some(reader),
            stay,
        }
    }
}

/// How long a client may stay before it counts as waiting, unless it does from the start.
fn patience(request: &Request, previous: Option<Extent>) -> Option<Duration> {
    // Stored as incomplete, a gRPC stream would replay with a status that it never had.
    if Media::of(&request.headers).is_grpc() {
        return None;
    }
    // Near the limit, the old cassette decides.
    match previous.and_then(|previous| previous.failure) {
        Some(TransportErrorKind::Cancelled) => None,
        Some(_) => Some(WAITING_AGAIN),
        None => Some(WAITING),
    }
}

impl Stream for RelayedAnswer {
    type Item = Result<ResponseChunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        match &mut self.reader {
            Some(reader) => reader.poll_next_unpin(context),
            None => Poll::Ready(None),
        }
    }
}

impl Drop for RelayedAnswer {
    fn drop(&mut self) {
        let Some(mut reader) = self
            .reader
            .take()
            .filter(|reader| reader.progress.is_some())
        else {
            return;
        };
        // A client that ran out of time must do so in replay too, which it can't if all is stored.
        let has_given_up = self.stay.try_join_next().is_some()
            && reader
                .previous
                .is_some_and(|previous| reader.size < previous.size);
        if !has_given_up && let Ok(runtime) = Handle::try_current() {
            runtime.spawn(async move {
                while reader.progress.is_some() && timeout(CATCH_UP, reader.next()).await.is_ok() {}
            });
        }
    }
}

impl Stream for Reader {
    type Item = Result<ResponseChunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let item = ready!(self.answer.poll_next_unpin(context));
        let is_short_of_extent = match (&item, self.previous) {
            (Some(Ok(chunk)), Some(previous)) => {
                self.size += previous.size_of(chunk);
                // After the last chunk of a whole body, its end is still to come.
                self.size < previous.size || (self.size == previous.size && !previous.was_left())
            }
            _ => false,
        };
        self.progress.take_if(|_| !is_short_of_extent);
        if let Some(progress) = &self.progress {
            let _ = progress.try_send(());
        }
        Poll::Ready(item)
    }
}
