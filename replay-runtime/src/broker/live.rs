//! Following a live call: each chunk goes to the caller as it arrives, and to the journal as the caller takes it.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::{Stream, StreamExt};

use super::journal::{Reader, Slot, Stage};
use super::sieve::StreamFilter;
use super::{Answer, Broker, Source, verify};
use crate::exchange::{Error, Request, Response, ResponseChunk, TransportError};
use crate::syntax::{MAX_BODY, too_large};

/// Leave to make one live call. If it is dropped with no answer, the call is recorded as cancelled.
pub(crate) struct LiveCall {
    broker: Broker,
    slot: usize,
    /// What to send.
    pub(crate) request: Request,
    /// Under `verify`, what the caller gets.
    recorded: Option<Response>,
    /// A relay always waits for more, so its waiting says nothing about its own client's.
    pub(crate) is_relayed: bool,
}

impl LiveCall {
    pub(super) fn new(
        broker: &Broker,
        slot: usize,
        request: Request,
        recorded: Option<Response>,
    ) -> Box<Self> {
        Box::new(Self {
            broker: broker.clone(),
            slot,
            request,
            recorded,
            is_relayed: false,
        })
    }

    pub(crate) fn answer(mut self: Box<Self>, source: Source) -> Answer {
        self.note(|slot| slot.stage = Stage::Idle);
        let (run, recorded) = (&self.broker.run, self.recorded.take());
        let sieve = (run.policy.filters_anything() || !run.hooks.filters.is_empty())
            .then(StreamFilter::default);
        let sieve = sieve.filter(|_| !self.broker.is_nested);
        let live = Live {
            live_call: self,
            source: Some(source),
            sieve,
            ready: VecDeque::new(),
            error: None,
            size: 0,
            is_over: false,
        };
        match recorded {
            Some(recorded) => verify::alongside(recorded, live.boxed()),
            None => live.boxed(),
        }
    }

    fn note(&self, change: impl FnOnce(&mut Slot)) {
        if let Some(slot) = self.broker.state().journal.slots.get_mut(self.slot) {
            change(slot);
        }
    }

    /// Has the answer stored as one chunk, however many it arrives in.
    pub(crate) fn join_chunks(&self) {
        self.note(|slot| slot.is_split_by_chance = true);
    }

    /// Has the recording refused if `reader` can't read the answer once its secrets are replaced.
    pub(crate) fn read_back_with(&self, reader: Reader) {
        self.note(|slot| slot.reader = Some(reader));
    }

    /// Under `verify`, the answer that the live one is compared with.
    pub(crate) fn recorded(&self) -> Option<&Response> {
        self.recorded.as_ref()
    }
}

struct Live {
    live_call: Box<LiveCall>,
    /// Gone once it has ended.
    source: Option<Source>,
    sieve: Option<StreamFilter>,
    ready: VecDeque<ResponseChunk>,
    error: Option<TransportError>,
    size: usize,
    is_over: bool,
}

impl Live {
    fn receive(
        &mut self,
        item: Option<Result<ResponseChunk, TransportError>>,
    ) -> Result<(), Error> {
        let (request, run) = (&self.live_call.request, &*self.live_call.broker.run);
        let Some(Ok(chunk)) = item else {
            (self.source, self.error) = (None, item.and_then(Result::err));
            if let Some(sieve) = &mut self.sieve {
                let mut rest = sieve.end(self.error.take(), request, run)?;
                self.error = rest.error.take();
                self.ready.extend(rest.into_chunks());
            }
            return Ok(());
        };
        self.size += if let ResponseChunk::Data(bytes) = &chunk {
            bytes.len()
        } else {
            0
        };
        if self.size > MAX_BODY {
            return Err(too_large());
        }
        let Some(sieve) = &mut self.sieve else {
            self.ready.push_back(chunk);
            return Ok(());
        };
        self.live_call.note(|slot| {
            slot.exchange
                .unfiltered
                .get_or_insert_default()
                .push(chunk.clone())
        });
        self.ready.extend(sieve.push(chunk, request, run)?);
        Ok(())
    }

    /// Once the source has ended, the journal gets the rest at once: the caller may never ask for it.
    fn conclude(&self) {
        self.live_call.note(|slot| {
            self.ready
                .iter()
                .for_each(|chunk| slot.exchange.response.push(chunk.clone()));
            (slot.exchange.response.error, slot.stage) = (self.error.clone(), Stage::Ended);
        });
    }
}

impl Stream for Live {
    type Item = Result<ResponseChunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = &mut *self;
        while !this.is_over {
            if let Some(chunk) = this.ready.pop_front() {
                if this.source.is_some() {
                    this.live_call.note(|slot| {
                        slot.exchange.response.push(chunk.clone());
                        slot.stage = Stage::Idle;
                    });
                }
                return Poll::Ready(Some(Ok(chunk)));
            }
            let Some(source) = &mut this.source else {
                this.is_over = true;
                // A transport quotes the URL, and the caller may log what it says.
                let masked = |error: TransportError| {
                    TransportError::new(error.kind(), this.live_call.broker.mask(error.message()))
                };
                return Poll::Ready(this.error.take().map(|error| Err(masked(error).into())));
            };
            let Poll::Ready(item) = source.poll_next_unpin(context) else {
                let is_relayed = this.live_call.is_relayed;
                this.live_call.note(|slot| {
                    slot.stage = if is_relayed && slot.exchange.response.status.is_some() {
                        Stage::Idle
                    } else {
                        Stage::Waiting
                    }
                });
                return Poll::Pending;
            };
            if let Err(error) = this.receive(item) {
                (this.source, this.is_over) = (None, true);
                let LiveCall {
                    broker, request, ..
                } = &*this.live_call;
                return Poll::Ready(Some(Err(broker.fault_in(request, &error))));
            }
            if this.source.is_none() {
                this.conclude();
            }
        }
        Poll::Ready(None)
    }
}
