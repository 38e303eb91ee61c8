//! Recording a stream for a client of which only its socket can be seen.

use std::pin::Pin;
use std::sync::mpsc::{self, SyncSender};
use std::task::{Context, Poll, ready};

use futures_util::stream::{Stream, StreamExt};
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::extent::Extent;
use crate::broker::{Answer, Broker};
use crate::exchange::{Error, ResponseChunk, TransportErrorKind};
use crate::net::time::{CATCH_UP, WAITING, WAITING_AGAIN};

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
        answer: Answer,
        previous: Option<Extent>,
        note_waiting: impl FnOnce() + Send + 'static,
    ) -> Self {
        // Near the limit, the old cassette decides.
        let mut stay = JoinSet::new();
        match previous.and_then(|previous| previous.failure) {
            Some(TransportErrorKind::Cancelled) => note_waiting(),
            failure => {
                let patience = if failure.is_some() {
                    WAITING_AGAIN
                } else {
                    WAITING
                };
                stay.spawn(async move {
                    sleep(patience).await;
                    note_waiting();
                });
            }
        }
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
