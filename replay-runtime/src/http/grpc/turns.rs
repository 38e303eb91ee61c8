//! A conversation is recorded in turns: its opening, each request message, and the request's end.
//!
//! A turn's entry holds the replies that the caller took before its next message, so replay releases each reply after
//! the message that preceded it.

use std::collections::VecDeque;
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};

use super::live_call::LiveStream;
use super::status::has_status;
use crate::broker::{Answer, Broker, Mode, Route};
use crate::exchange::{
    Error, ErrorKind, Request, Response, ResponseChunk, TransportError, TransportErrorKind,
};
use crate::http::BoxError;
use crate::http::incoming::Transport;
use crate::net::time::WallClock;
use crate::protocol::http::headers::TURN;

pub(super) struct Turns {
    broker: Broker,
    request: Request,
    /// The service, unless the call is replayed.
    live: Option<LiveStream>,
    taken: usize,
    /// The caller has ended its request, and that turn has not been taken yet.
    is_end_due: bool,
    /// No more turns are taken.
    is_closed: bool,
    /// What the caller has still to receive, oldest turn first.
    answers: VecDeque<Answer>,
    reader: Waker,
}

pub(super) fn opening(request: &Request) -> Request {
    request.clone().with_header(TURN, "0")
}

impl Turns {
    pub(super) fn open(
        broker: &Broker,
        request: &Request,
        transport: Transport,
    ) -> Result<Self, Error> {
        let route = broker.route(&opening(request))?;
        let live = match &route {
            Route::Replay(_) => None,
            Route::Live(ticket) => Some(LiveStream::open(broker, transport, &ticket.request)?),
        };
        let mut turns = Self {
            broker: broker.clone(),
            request: request.clone(),
            live,
            taken: 0,
            is_end_due: false,
            is_closed: false,
            answers: VecDeque::new(),
            reader: Waker::noop().clone(),
        };
        turns.take_turn(Ok(route));
        Ok(turns)
    }

    fn is_over(&self) -> bool {
        self.is_closed || self.live.as_ref().is_some_and(LiveStream::has_ended)
    }

    /// Takes the turn of a message, or of the request's end.
    pub(super) fn say(&mut self, message: Option<Bytes>) {
        if self.is_over() {
            return;
        }
        self.taken += 1;
        self.is_closed = message.is_none();
        let turn = if self.is_closed {
            "end".to_owned()
        } else {
            self.taken.to_string()
        };
        let request = self
            .request
            .clone()
            .with_header(TURN, turn)
            .with_body(message.unwrap_or_default());
        self.take_turn(self.broker.route(&request));
        self.reader.wake_by_ref();
    }

    /// `unfinished` is what followed the last whole message.
    pub(super) fn end_request(&mut self, unfinished: Option<Bytes>) {
        if unfinished.is_some() {
            self.say(unfinished);
        }
        // The end is a turn only once the caller reads on. If it leaves instead, it would race with the end of the test.
        self.is_end_due = true;
        if let Some(live) = &mut self.live {
            live.end_request();
        }
        self.reader.wake_by_ref();
    }

    pub(super) fn break_off(&mut self, cause: &BoxError) {
        if self.is_over() {
            return;
        }
        let message = self.broker.mask(&format!("the request failed: {cause}"));
        self.live = None;
        self.take_turn(Err(TransportError::new(
            TransportErrorKind::Incomplete,
            message,
        )
        .into()));
        self.reader.wake_by_ref();
    }

    fn take_turn(&mut self, route: Result<Route, Error>) {
        let answer = match (route, &mut self.live) {
            // `verify` does not repeat the turn in which the caller gave up.
            (Ok(Route::Replay(playback)), live)
                if live.is_none() || self.broker.mode() == Mode::Verify =>
            {
                self.is_closed |= ends_call(playback.response());
                Ok(playback.into_answer(&WallClock))
            }
            (Ok(Route::Live(ticket)), Some(live)) => {
                let answer = live.turn(ticket);
                // The turn before has ended with that, which the journal must learn even if the caller reads no further.
                if let Some(previous) = self.answers.pop_back() {
                    self.answers.push_back(prefetch(previous));
                }
                Ok(answer)
            }
            (Ok(_), _) => {
                let report = "a call that streams both ways can't be part replayed and part live. Use RECORD=1.";
                Err(self
                    .broker
                    .fault_in(&self.request, &Error::new(ErrorKind::Miss, report)))
            }
            (Err(error), _) => Err(error),
        };
        if answer.is_err() {
            self.is_closed = true;
            self.answers.clear();
        }
        self.answers
            .push_back(answer.unwrap_or_else(|error| stream::iter([Err(error)]).boxed()));
    }

    pub(super) fn poll_reply(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<ResponseChunk, Error>>> {
        self.reader.clone_from(context.waker());
        loop {
            let is_caught_up = self.answers.len() <= usize::from(self.live.is_some());
            if is_caught_up && std::mem::take(&mut self.is_end_due) {
                self.say(None);
            }
            let Some(answer) = self.answers.front_mut() else {
                return if self.is_over() {
                    Poll::Ready(None)
                } else {
                    Poll::Pending
                };
            };
            match ready!(answer.poll_next_unpin(context)) {
                None => drop(self.answers.pop_front()),
                // A later turn's head only tells the cassette the type of its body.
                Some(Ok(ResponseChunk::Head { status: None, .. })) => {}
                item => return Poll::Ready(item),
            }
        }
    }
}

/// A recording that its caller left has not ended, so a further message is a miss.
fn ends_call(turn: &Response) -> bool {
    use TransportErrorKind::{Cancelled, Incomplete};
    let has_failed = turn
        .error()
        .is_some_and(|error| !matches!(error.kind(), Cancelled | Incomplete));
    has_failed || !turn.trailers.is_empty() || has_status(&turn.headers)
}

fn prefetch(mut answer: Answer) -> Answer {
    let mut ready = Vec::new();
    loop {
        match answer.next().now_or_never() {
            Some(Some(item)) => ready.push(item),
            Some(None) => return stream::iter(ready).boxed(),
            None => return stream::iter(ready).chain(answer).boxed(),
        }
    }
}
