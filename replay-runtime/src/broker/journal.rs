//! The calls of a run that records or verifies, in the order they began and with their secrets still in them.

use crate::cassette::Exchange;
use crate::exchange::{Error, TransportError, TransportErrorKind};
use crate::protocol::http::reply;

#[derive(Default)]
pub(super) struct Journal {
    pub(super) slots: Vec<Slot>,
    /// The slots that reports have not learned all secrets from yet.
    unread: Vec<usize>,
}

pub(super) struct Slot {
    pub(super) exchange: Exchange,
    pub(super) stage: Stage,
    /// The entry that `verify` compares it with.
    pub(super) entry: Option<usize>,
    pub(super) is_stored: bool,
    /// The network chose where its chunks end, which is not worth storing.
    pub(super) is_split_by_chance: bool,
    pub(super) reader: Option<Reader>,
}

/// Reads a function's result as its caller will in replay.
pub(super) type Reader = fn(&[u8]) -> Result<(), Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// The caller is waiting for the service.
    Waiting,
    /// The caller has all that it asked for so far.
    Idle,
    Ended,
}

impl Journal {
    pub(super) fn add(&mut self, slot: Slot) -> usize {
        self.unread.push(self.slots.len());
        self.slots.push(slot);
        self.slots.len() - 1
    }

    /// The slots that have had news since the last time.
    pub(super) fn news(&mut self) -> impl Iterator<Item = (usize, &Slot)> {
        let (news, slots) = (self.unread.clone(), &self.slots);
        self.unread
            .retain(|index| slots[*index].stage != Stage::Ended);
        news.into_iter().map(move |index| (index, &slots[index]))
    }
}

impl Slot {
    pub(super) fn new(exchange: Exchange, stage: Stage) -> Self {
        Self {
            exchange,
            stage,
            entry: None,
            is_stored: true,
            is_split_by_chance: false,
            reader: None,
        }
    }

    /// The call as it stands. One that has not ended was given up by its caller.
    pub(super) fn close(mut self) -> Exchange {
        let response = &mut self.exchange.response;
        if self.stage != Stage::Ended
            && !self
                .exchange
                .request
                .rules(response)
                .shows_its_end(response)
        {
            response.error = Some(match self.stage {
                Stage::Waiting => {
                    TransportError::new(TransportErrorKind::Cancelled, "the caller stopped waiting")
                }
                _ => TransportError::new(
                    TransportErrorKind::Incomplete,
                    "the caller read no further",
                ),
            });
        }
        self.into_exchange()
    }

    /// The call as far as it has come.
    pub(super) fn into_exchange(mut self) -> Exchange {
        if self.is_split_by_chance {
            reply::join(&mut self.exchange.response);
        }
        self.exchange
    }
}
