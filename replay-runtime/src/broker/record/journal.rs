//! The calls of a run that records or verifies, in the order they began.

use crate::broker::conversation::history::ConversationId;
use crate::cassette::{AnswerPart, Exchange, Usage};
use crate::exchange::{Error, ResponseChunk, TransportError, TransportErrorKind};
use crate::order::{EventLog, Sample};

/// Reads a function's result as its caller will in replay.
pub(crate) type ResultReader = fn(&[u8]) -> Result<(), Error>;

/// The calls so far, with their secrets still in them.
#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) calls: Vec<JournalCall>,
    /// The positions of the calls that may have changed since [`Self::changed`] last gave them.
    unread: Vec<usize>,
    pub(crate) events: EventLog,
    pub(crate) tasks_at_the_end: usize,
}

/// One call, as far as it has come.
pub(crate) struct JournalCall {
    pub(crate) exchange: Exchange,
    pub(crate) progress: Progress,
    /// Under `verify`, its entry.
    pub(crate) compared_with: Option<usize>,
    pub(crate) is_stored: bool,
    /// The network chose where its chunks end, which is not worth storing.
    pub(super) is_split_by_chance: bool,
    /// A relay has found that its client was waiting.
    pub(crate) is_awaited: bool,
    pub(crate) reader: Option<ResultReader>,
    pub(crate) conversation: Option<ConversationId>,
    /// What the test's tasks were doing when its answer began.
    pub(super) sample: Option<Sample>,
    pub(super) is_pipelined: bool,
    /// The latest part of its answer that the caller has received.
    last_part: Option<AnswerPart>,
}

/// How far a call has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// The caller is waiting for the service.
    Waiting,
    /// The caller has all that it asked for so far.
    Idle,
    Ended,
}

impl Journal {
    /// Gives the call's position.
    pub(crate) fn add(&mut self, call: JournalCall) -> usize {
        let position = self.calls.len();
        self.unread.push(position);
        if call.is_ordered() {
            self.events.begin(position);
        }
        self.calls.push(call);
        position
    }

    /// Notes that a caller receives this part of its answer. The first to come is the start.
    pub(crate) fn arrive(&mut self, position: usize, mut part: AnswerPart) {
        let Some(call) = self.calls.get_mut(position) else {
            return;
        };
        if call.last_part.is_none() {
            part = AnswerPart::Start;
        }
        if call.is_ordered() && call.last_part < Some(part) {
            call.last_part = Some(part);
            self.events.arrive(position, part);
        }
    }

    /// Adds a chunk to a call's response, as its caller receives it.
    pub(crate) fn receive(&mut self, position: usize, chunk: ResponseChunk) {
        let Some(call) = self.calls.get_mut(position) else {
            return;
        };
        let part = match chunk {
            ResponseChunk::Head { .. } => AnswerPart::Start,
            ResponseChunk::Data(_) => AnswerPart::Chunk(call.exchange.response.chunks.len()),
            ResponseChunk::Trailers(_) => AnswerPart::End,
        };
        call.exchange.response.push(chunk);
        call.progress = Progress::Idle;
        self.arrive(position, part);
    }

    /// The calls that may have changed since the last time, with their positions.
    pub(crate) fn changed(&mut self) -> impl Iterator<Item = (usize, &JournalCall)> {
        let changed = self.unread.clone();
        let calls = &self.calls;
        self.unread
            .retain(|position| calls[*position].progress != Progress::Ended);
        changed
            .into_iter()
            .map(|position| (position, &calls[position]))
    }
}

impl JournalCall {
    /// A call that has just gone live.
    pub(crate) fn waiting(exchange: Exchange) -> Self {
        Self {
            exchange,
            progress: Progress::Waiting,
            compared_with: None,
            is_stored: true,
            is_split_by_chance: false,
            is_awaited: false,
            reader: None,
            conversation: None,
            sample: None,
            is_pipelined: false,
            last_part: None,
        }
    }

    /// Whether it is part of the order between calls.
    pub(super) fn is_ordered(&self) -> bool {
        self.is_stored && self.exchange.placement.usage != Usage::Repeatable
    }

    /// A call that is taken over from the old cassette.
    pub(crate) fn ended(exchange: Exchange) -> Self {
        Self {
            progress: Progress::Ended,
            ..Self::waiting(exchange)
        }
    }

    /// Ends the call with its run. One that has not ended was given up by its caller.
    pub(crate) fn close(&mut self) {
        self.is_split_by_chance |= self.exchange.rules().is_bulk(&self.exchange.response);
        let shows_its_end = self.exchange.rules().shows_its_end(&self.exchange.response);
        if self.is_awaited && self.progress == Progress::Idle {
            self.progress = Progress::Waiting;
        }
        let (kind, message) = match self.progress {
            Progress::Waiting if !shows_its_end => {
                (TransportErrorKind::Cancelled, "the caller stopped waiting")
            }
            Progress::Idle if !shows_its_end => {
                (TransportErrorKind::Incomplete, "the caller read no further")
            }
            _ => return,
        };
        self.exchange.response.error = Some(TransportError::new(kind, message));
    }

    /// The call as far as it has come.
    pub(crate) fn into_exchange(mut self) -> Exchange {
        if self.is_split_by_chance && !self.exchange.response.is_blank() {
            self.exchange
                .rules()
                .join_chunks(&mut self.exchange.response);
        }
        self.exchange
    }
}
