//! Following a live call. Each chunk goes to the caller as it arrives, and to the journal as the
//! caller takes it.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::stream::{self, Stream, StreamExt};

use super::journal::{JournalCall, Progress, ResultReader};
use super::stream_filter::StreamFilter;
use crate::broker::answer::{Answer, Source, ready_answer};
use crate::broker::run::Run;
use crate::broker::verify::drift;
use crate::cassette::AnswerPart;
use crate::exchange::{Error, Request, Response, ResponseChunk, TransportError};
use crate::host::Ticket;
use crate::order::Wanted;
use crate::syntax::{MAX_BODY, too_large};

/// The position of a call that the journal does not hold.
const UNJOURNALED: usize = usize::MAX;

use crate::values::issued::with_ids_of;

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
    awaited: Option<AwaitedAnswer>,
    /// A relay always waits for more, so its waiting says nothing about its own client's.
    pub(crate) is_relayed: bool,
    can_wait: bool,
    pub(crate) ticket: Arc<Ticket>,
}

/// Under `verify`, the entry that ends a poll.
pub(crate) struct AwaitedAnswer {
    pub(crate) entry: usize,
    /// The entries before it, and the last one's answer.
    pub(crate) waiting: Vec<usize>,
    pub(crate) answer: Option<Response>,
    /// The caller's own target, with the recorded ids.
    pub(crate) target: String,
}

impl LiveCall {
    /// Has the caller told to wait, for as long as the service says so.
    pub(crate) fn awaits(&mut self, awaited: AwaitedAnswer) {
        self.awaited = Some(awaited);
    }
    pub(crate) fn new(
        run: &Arc<Run>,
        position: usize,
        request: Request,
        recorded: Option<Response>,
    ) -> Box<Self> {
        let ticket = Arc::new(run.pacer.begin_live());
        if let Some(duration) = request.rules().longest_hold(&request) {
            ticket.limit(duration);
        }
        Box::new(Self {
            run: run.clone(),
            position,
            request,
            recorded,
            awaited: None,
            is_relayed: false,
            can_wait: false,
            ticket,
        })
    }

    /// A call to an origin of `pass_through`.
    pub(crate) fn passing_through(run: &Arc<Run>, request: &Request) -> Box<Self> {
        Self::new(run, UNJOURNALED, request.clone(), None)
    }

    /// Whether the broker has no use for the answer.
    #[cfg(feature = "_http")]
    pub(crate) fn passes_through(&self) -> bool {
        self.position == UNJOURNALED
    }

    /// Lets the answer wait until the caller before has reacted to its answer, so that the
    /// recorded order is one that the test really saw. The caller must be able to wait.
    pub(crate) fn spaced(mut self: Box<Self>) -> Box<Self> {
        self.can_wait = true;
        self
    }

    /// Takes what the service sends, and gives what the caller may see of it.
    pub(crate) fn answer(mut self: Box<Self>, mut source: Source) -> Answer {
        let mut is_stored = false;
        let mut is_ordered = false;
        let mut is_joined = false;
        self.update(|call| {
            if !self.is_relayed {
                call.progress = Progress::Idle;
            }
            is_stored = call.is_stored;
            is_ordered = call.is_ordered();
            is_joined = call.is_split_by_chance;
        });
        if self.can_wait && is_ordered && self.run.mode.records() {
            source = spaced(source, self.ticket.clone(), is_joined);
        }
        let is_recorded = self.run.mode.records();
        let has_filters = self.run.policy.filters_anything() || !self.run.hooks.filters.is_empty();
        let (recorded, awaited) = (self.recorded.take(), self.awaited.take());
        let live = LiveAnswer {
            call: self,
            source: Some(source),
            filter: (has_filters && is_stored).then(StreamFilter::default),
            ready: VecDeque::new(),
            failure: None,
            size: 0,
            needs_count: is_ordered && is_recorded,
        };
        match (recorded, awaited) {
            (Some(recorded), Some(awaited)) => stream::once(live.polled(recorded, awaited))
                .flat_map(ready_answer)
                .boxed(),
            (Some(recorded), None) => drift::alongside(recorded, live.boxed()),
            (None, _) => live.boxed(),
        }
    }

    /// Notes that other calls are queued behind this one, and whether it has raced one of those.
    #[cfg(feature = "_wire")]
    pub(crate) fn note_queue(&self, is_pipelined: bool, is_racing: bool) {
        self.update(|call| {
            call.is_pipelined = is_pipelined;
            call.exchange.placement.is_racing = is_racing && call.is_ordered();
        });
    }

    /// Has the answer stored as one chunk, however many it arrives in.
    #[cfg(feature = "_http")]
    pub(crate) fn join_chunks(&self) {
        self.update(|call| call.is_split_by_chance = true);
    }

    /// Under `RECORD=1`, the old cassette's response to this call. Ask once, when the head has
    /// come.
    #[cfg(feature = "_http")]
    pub(crate) fn take_previous(&self) -> Option<&Response> {
        if self.run.mode.replays() {
            return None;
        }
        let entries = self.run.entries();
        let previous = &mut self.run.state().previous;
        let previous = previous.get_or_insert_with(|| super::previous::PreviousCalls::new(entries));
        Some(&previous.take(&self.request, entries)?.response)
    }

    /// Gives a relay the way to say that its client is waiting for more.
    #[cfg(feature = "_listener")]
    pub(crate) fn waiting_notice(&self) -> impl FnOnce() + Send + use<> {
        let run = Arc::downgrade(&self.run);
        let position = self.position;
        move || {
            if let Some(run) = run.upgrade()
                && let Some(call) = run.state().journal.calls.get_mut(position)
            {
                call.is_awaited = true;
            }
        }
    }

    /// Has the recording refused if `reader` can't read the answer once its secrets are replaced.
    pub(crate) fn read_back_with(&self, reader: ResultReader) {
        self.update(|call| call.reader = Some(reader));
    }

    /// Under `verify`, the answer that the live one is compared with.
    #[cfg(feature = "_duplex")]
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

/// Holds each part until the test has reacted to the other answers before it. `is_joined` says that
/// the body's chunks are stored as one.
fn spaced(source: Source, ticket: Arc<Ticket>, is_joined: bool) -> Source {
    let next = move |(mut source, ticket, mut has_waited): (Source, Arc<Ticket>, bool)| async move {
        // Parts that arrive together are given together.
        let ready = source.next().now_or_never();
        has_waited |= ready.is_none();
        let item = match ready {
            Some(item) => item,
            None => source.next().await,
        };
        // The order has no place for the pieces of a joined body.
        let is_piece = is_joined && matches!(item, Some(Ok(ResponseChunk::Data(_))));
        if has_waited && !is_piece {
            ticket.wait_for(Wanted::Live).await;
            has_waited = false;
        }
        Some((item?, (source, ticket, has_waited)))
    };
    stream::unfold((source, ticket, true), next).fuse().boxed()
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
    /// The journal has yet to learn how many tasks the test has.
    needs_count: bool,
}

impl LiveAnswer {
    /// What the caller of a poll gets, once the service has answered.
    async fn polled(mut self, recorded: Response, awaited: AwaitedAnswer) -> Response {
        while self.next().await.is_some() {}
        let run = &self.call.run;
        let state = &mut *run.state();
        let Some(call) = state.journal.calls.get_mut(self.call.position) else {
            return recorded;
        };
        let (live, poll) = (
            &call.exchange.response,
            (awaited.entry, &awaited.waiting[..]),
        );
        if !state.polls.goes_on(live, poll, run.entries(), &run.policy) {
            return recorded;
        }
        call.compared_with = None;
        awaited
            .answer
            .unwrap_or_else(|| with_ids_of(&awaited.target, &self.call.request, live.clone()))
    }
    fn receive(&mut self, chunk: ResponseChunk) -> Result<(), Error> {
        if std::mem::take(&mut self.needs_count) {
            let sample = self.call.run.sample();
            self.call.update(|call| call.sample = Some(sample));
        }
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
        let mut state = self.call.run.state();
        for chunk in &self.ready {
            state.journal.receive(self.call.position, chunk.clone());
        }
        state.journal.arrive(self.call.position, AnswerPart::End);
        drop(state);
        self.call.update(|call| {
            call.exchange.response.error = failure.clone();
            call.progress = Progress::Ended;
        });
        self.failure = failure;
        Ok(())
    }

    fn take_ready(&mut self) -> Option<ResponseChunk> {
        let chunk = self.ready.pop_front()?;
        if self.source.is_some() {
            let journal = &mut self.call.run.state().journal;
            journal.receive(self.call.position, chunk.clone());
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
