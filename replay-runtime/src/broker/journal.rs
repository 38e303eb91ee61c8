//! The calls of a run that records or verifies, in the order they began.

use crate::cassette::Exchange;
use crate::exchange::{Error, TransportError, TransportErrorKind};

/// Reads a function's result as its caller will in replay.
pub(super) type ResultReader = fn(&[u8]) -> Result<(), Error>;

/// The calls so far, with their secrets still in them.
#[derive(Default)]
pub(super) struct Journal {
    pub(super) calls: Vec<JournalCall>,
    /// The positions of the calls that may have changed since [`Self::changed`] last gave them.
    unread: Vec<usize>,
}

/// One call, as far as it has come.
pub(super) struct JournalCall {
    pub(super) exchange: Exchange,
    pub(super) progress: Progress,
    /// Under `verify`, its entry.
    pub(super) compared_with: Option<usize>,
    pub(super) is_stored: bool,
    /// The network chose where its chunks end, which is not worth storing.
    pub(super) is_split_by_chance: bool,
    pub(super) reader: Option<ResultReader>,
}

/// How far a call has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// The caller is waiting for the service.
    Waiting,
    /// The caller has all that it asked for so far.
    Idle,
    Ended,
}

impl Journal {
    /// Gives the call's position.
    pub(super) fn add(&mut self, call: JournalCall) -> usize {
        let position = self.calls.len();
        self.unread.push(position);
        self.calls.push(call);
        position
    }

    /// The calls that may have changed since the last time, with their positions.
    pub(super) fn changed(&mut self) -> impl Iterator<Item = (usize, &JournalCall)> {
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
    pub(super) fn waiting(exchange: Exchange) -> Self {
        Self {
            exchange,
            progress: Progress::Waiting,
            compared_with: None,
            is_stored: true,
            is_split_by_chance: false,
            reader: None,
        }
    }

    /// A call that is taken over from the old cassette.
    pub(super) fn ended(exchange: Exchange) -> Self {
        Self {
            progress: Progress::Ended,
            ..Self::waiting(exchange)
        }
    }

    /// The call at the end of the run. One that has not ended was given up by its caller.
    pub(super) fn close(mut self) -> Exchange {
        let shows_its_end = self.exchange.rules().shows_its_end(&self.exchange.response);
        let (kind, message) = match self.progress {
            Progress::Waiting if !shows_its_end => {
                (TransportErrorKind::Cancelled, "the caller stopped waiting")
            }
            Progress::Idle if !shows_its_end => {
                (TransportErrorKind::Incomplete, "the caller read no further")
            }
            _ => return self.into_exchange(),
        };
        self.exchange.response.error = Some(TransportError::new(kind, message));
        self.into_exchange()
    }

    /// The call as far as it has come.
    pub(super) fn into_exchange(mut self) -> Exchange {
        if self.is_split_by_chance {
            self.exchange
                .rules()
                .join_chunks(&mut self.exchange.response);
        }
        self.exchange
    }
}
