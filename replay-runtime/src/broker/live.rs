//! Following a live call. Each chunk goes to the caller as it arrives, and to the journal as the
//! caller takes it.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::stream::{Stream, StreamExt};

use super::answer::{Answer, Source};
use super::journal::{JournalCall, Progress, ResultReader};
use super::run::Run;
use super::stream_filter::StreamFilter;
use super::verify;
use crate::exchange::{Error, Request, Response, ResponseChunk, TransportError};
use crate::syntax::{MAX_BODY, too_large};

/// Permission to make one live call. If it is dropped with no answer, the call is recorded as
/// cancelled.
pub(crate) struct LiveCall {
    run: Arc<Run>,
    /// Its position in the journal.
    position: usize,
    /// What to send.
    pub(crate) request: Request,
    /// Under `verify`, what the caller gets.
    recorded: Option<Response>,
    /// A relay always waits for more, so its waiting says nothing about its own client's.
    pub(crate) is_relayed: bool,
}

impl LiveCall {
    pub(super) fn new(
        run: &Arc<Run>,
        position: usize,
        request: Request,
        recorded: Option<Response>,
    ) -> Box<Self> {
        Box::new(Self {
            run: run.clone(),
            position,
            request,
            recorded,
            is_relayed: false,
        })
    }

    /// Takes what the service sends, and gives what the caller may see of it.
    pub(crate) fn answer(mut self: Box<Self>, source: Source) -> Answer {
        let mut is_stored = false;
        self.update(|call| {
            call.progress = Progress::Idle;
            is_stored = call.is_stored;
        });
        let has_filters = self.run.policy.filters_anything() || !self.run.hooks.filters.is_empty();
        let recorded = self.recorded.take();
        let live = LiveAnswer {
            call: self,
            source: Some(source),
            filter: (has_filters && is_stored).then(StreamFilter::default),
            ready: VecDeque::new(),
            failure: None,
            size: 0,
        };
        match recorded {
            Some(recorded) => verify::alongside(recorded, live.boxed()),
            None => live.boxed(),
        }
    }

    /// Has the answer stored as one chunk, however many it arrives in.
    pub(crate) fn join_chunks(&self) {
        self.update(|call| call.is_split_by_chance = true);
    }

    /// Has the recording refused if `reader` can't read the answer once its secrets are replaced.
    pub(crate) fn read_back_with(&self, reader: ResultReader) {
        self.update(|call| call.reader = Some(reader));
    }

    /// Under `verify`, the answer that the live one is compared with.
    pub(crate) fn recorded(&self) -> Option<&Response> {
        self.recorded.as_ref()
    }

    /// Changes the call in the journal, unless the run has ended.
    fn update(&self, change: impl FnOnce(&mut JournalCall)) {
        if let Some(call) = self.run.state().journal.calls.get_mut(self.position) {
            change(call);
        }
    }
}

/// The stream that a live call's caller reads.
struct LiveAnswer {
    call: Box<LiveCall>,
    /// Gone once it has ended.
    source: Option<Source>,
    filter: Option<StreamFilter>,
    /// What the caller may have, and has not taken.
    ready: VecDeque<ResponseChunk>,
    /// What ended the source, until the caller takes it.
    failure: Option<TransportError>,
    /// The bytes of the body so far.
    size: usize,
}

impl LiveAnswer {
    fn receive(&mut self, chunk: ResponseChunk) -> Result<(), Error> {
        if let ResponseChunk::Data(bytes) = &chunk {
            self.size += bytes.len();
        }
        if self.size > MAX_BODY {
            return Err(too_large());
        }
        let Some(filter) = &mut self.filter else {
            self.ready.push_back(chunk);
            return Ok(());
        };
        self.call.update(|call| {
            let unfiltered = call.exchange.unfiltered.get_or_insert_default();
            unfiltered.push(chunk.clone());
        });
        let run = &self.call.run;
        self.ready
            .extend(filter.push(chunk, &self.call.request, &run.policy, &run.hooks)?);
        Ok(())
    }

    /// Once the source has ended, the journal gets the rest at once: the caller may never ask.
    fn end(&mut self, mut failure: Option<TransportError>) -> Result<(), Error> {
        self.source = None;
        if let Some(filter) = self.filter.take() {
            let run = &self.call.run;
            let mut rest = filter.end(failure, &self.call.request, &run.policy, &run.hooks)?;
            failure = rest.error.take();
            self.ready.extend(rest.into_chunks());
        }
        self.call.update(|call| {
            for chunk in &self.ready {
                call.exchange.response.push(chunk.clone());
            }
            call.exchange.response.error = failure.clone();
            call.progress = Progress::Ended;
        });
        self.failure = failure;
        Ok(())
    }

    fn take_ready(&mut self) -> Option<ResponseChunk> {
        let chunk = self.ready.pop_front()?;
        if self.source.is_some() {
            self.call.update(|call| {
                call.exchange.response.push(chunk.clone());
                call.progress = Progress::Idle;
            });
        }
        Some(chunk)
    }

    /// A transport's message may quote the URL, and the caller may log it.
    fn take_failure(&mut self) -> Option<Error> {
        let failure = self.failure.take()?;
        let message = self.call.run.mask(failure.message());
        Some(TransportError::new(failure.kind(), message).into())
    }

    fn note_waiting(&self) {
        self.call.update(|call| {
            let has_head = call.exchange.response.status.is_some();
            call.progress = if self.call.is_relayed && has_head {
                Progress::Idle
            } else {
                Progress::Waiting
            };
        });
    }
}

impl Stream for LiveAnswer {
    type Item = Result<ResponseChunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        loop {
            if let Some(chunk) = self.take_ready() {
                return Poll::Ready(Some(Ok(chunk)));
            }
            let Some(source) = &mut self.source else {
                return Poll::Ready(self.take_failure().map(Err));
            };
            let received = match source.poll_next_unpin(context) {
                Poll::Ready(Some(Ok(chunk))) => self.receive(chunk),
                Poll::Ready(ending) => self.end(ending.and_then(Result::err)),
                Poll::Pending => {
                    self.note_waiting();
                    return Poll::Pending;
                }
            };
            if let Err(error) = received {
                self.source = None;
                return Poll::Ready(Some(Err(self
                    .call
                    .run
                    .fault_in(&self.call.request, &error))));
            }
        }
    }
}
