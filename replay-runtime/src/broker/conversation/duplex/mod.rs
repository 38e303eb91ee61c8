//! Calls whose two directions flow at once, such as gRPC streams.
//!
//! Such a call is recorded in turns: its opening, and each message of the caller. A turn's entry
//! holds the replies that the caller took before its next message, so replay releases each reply
//! after the message that preceded it.

mod link;

pub(crate) use self::link::{Link, Outbox};
use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use futures_util::FutureExt;
use futures_util::stream::{self, Stream, StreamExt};

use self::link::has_status;
use crate::broker::answer::Answer;
use crate::broker::{Broker, Conversation, Route};
use crate::exchange::{Error, ErrorKind, Request, Response, ResponseChunk, TransportErrorKind};

/// One duplex call, live or replayed. As a stream, it gives the replies of all its turns.
pub(crate) struct Duplex {
    broker: Broker,
    conversation: Conversation,
    /// The service, unless the call is replayed.
    link: Option<Link>,
    /// The turn that ends the caller's side, until it is taken.
    last_turn: Option<Request>,
    /// No more turns are taken.
    is_closed: bool,
    has_given_head: bool,
    /// What the caller has still to receive, oldest turn first.
    answers: VecDeque<Answer>,
    reader: Waker,
}

impl Duplex {
    /// Takes the first turn. If it goes live, `connect` gets the opening to send.
    pub(crate) fn open(
        broker: &Broker,
        opening: &Request,
        connect: impl FnOnce(&Request) -> Result<Link, Error>,
    ) -> Result<Self, Error> {
        let mut conversation = broker.conversation();
        let route = conversation.route(opening)?;
        let link = match &route {
            Route::Replay(_) => None,
            Route::Live(live_call) => Some(connect(&live_call.request)?),
        };
        let mut duplex = Self {
            broker: broker.clone(),
            conversation,
            link,
            last_turn: None,
            is_closed: false,
            has_given_head: false,
            answers: VecDeque::new(),
            reader: Waker::noop().clone(),
        };
        duplex.take_turn(opening, route);
        Ok(duplex)
    }

    /// Takes the turn of one message. A fault reaches the caller in place of the next reply.
    pub(crate) fn send(&mut self, request: &Request) {
        if self.is_over() {
            return;
        }
        match self.conversation.route(request) {
            Ok(route) => {
                if let (Route::Live(live_call), Some(link)) = (&route, &mut self.link) {
                    link.send(&live_call.request);
                }
                self.take_turn(request, route);
            }
            Err(error) => self.fail(error),
        }
    }

    /// Ends the caller's side. `last_turn` holds the replies that come after that, and is not sent.
    ///
    /// It is taken only once the caller reads on. If the caller leaves instead, the turn would
    /// race with the end of the test.
    #[cfg(feature = "_grpc")]
    pub(crate) fn close(&mut self, last_turn: Request) {
        self.last_turn = Some(last_turn);
        if let Some(link) = &mut self.link {
            link.close();
        }
        self.reader.wake_by_ref();
    }

    /// Takes no more turns. The stream ends after the replies to those that were taken.
    #[cfg(feature = "websocket")]
    pub(crate) fn end(&mut self) {
        self.is_closed = true;
    }

    /// Ends the call because the caller's own side has failed.
    #[cfg(feature = "_grpc")]
    pub(crate) fn break_off(&mut self, cause: &str) {
        if self.is_over() {
            return;
        }
        self.link = None;
        let message = self.broker.mask(cause);
        self.fail(
            crate::exchange::TransportError::new(TransportErrorKind::Incomplete, message).into(),
        );
    }

    fn is_over(&self) -> bool {
        self.is_closed || self.link.as_ref().is_some_and(Link::has_ended)
    }

    fn take_turn(&mut self, request: &Request, route: Route) {
        let answer = match (route, &mut self.link) {
            // The live turn goes on, and this answer can't wait for its end.
            (Route::Replay(playback), Some(_)) if playback.is_stubbed => {
                self.answers.push_front(playback.into_answer());
                return self.reader.wake_by_ref();
            }
            // `verify` does not repeat the turn in which the caller gave up.
            (Route::Replay(playback), link) if link.is_none() || self.broker.mode().verifies() => {
                self.is_closed |= ends_call(request, playback.response());
                playback.into_answer()
            }
            (Route::Live(live_call), Some(link)) => {
                let answer = link.begin_turn(live_call);
                // The journal must learn that the turn before has ended, even if the caller reads
                // no further.
                if let Some(previous) = self.answers.pop_back() {
                    self.answers.push_back(take_ready(previous));
                }
                answer
            }
            _ => {
                let report = "a call that streams both ways can't be part replayed and part \
                              live. Use RECORD=1.";
                let error = Error::new(ErrorKind::Miss, report);
                return self.fail(self.broker.fault_in(request, &error));
            }
        };
        self.answers.push_back(answer);
        self.reader.wake_by_ref();
    }

    fn fail(&mut self, error: Error) {
        self.is_closed = true;
        self.answers.clear();
        self.answers.push_back(stream::iter([Err(error)]).boxed());
        self.reader.wake_by_ref();
    }
}

impl Stream for Duplex {
    type Item = Result<ResponseChunk, Error>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        this.reader.clone_from(context.waker());
        loop {
            // A live turn has no end of its own.
            let is_caught_up = this.answers.len() <= usize::from(this.link.is_some());
            if is_caught_up && let Some(last_turn) = this.last_turn.take() {
                this.send(&last_turn);
                this.is_closed = true;
            }
            let Some(answer) = this.answers.front_mut() else {
                return if this.is_over() {
                    Poll::Ready(None)
                } else {
                    Poll::Pending
                };
            };
            match ready!(answer.poll_next_unpin(context)) {
                None => drop(this.answers.pop_front()),
                Some(Ok(ResponseChunk::Head { .. })) if this.has_given_head => {}
                item => {
                    this.has_given_head = true;
                    return Poll::Ready(item);
                }
            }
        }
    }
}

/// A recording that its caller left has not ended, so a further message is a miss.
fn ends_call(request: &Request, turn: &Response) -> bool {
    use TransportErrorKind::{Cancelled, Incomplete};
    let has_failed = turn
        .error()
        .is_some_and(|error| !matches!(error.kind(), Cancelled | Incomplete));
    has_failed || !turn.trailers.is_empty() || has_status(request.rules(), &turn.headers)
}

/// Takes from the broker all of an answer that is ready, and keeps it for the caller.
fn take_ready(mut answer: Answer) -> Answer {
    let mut taken = Vec::new();
    loop {
        match answer.next().now_or_never() {
            Some(Some(item)) => taken.push(item),
            Some(None) => return stream::iter(taken).boxed(),
            None => return stream::iter(taken).chain(answer).boxed(),
        }
    }
}
