//! A call that streams both ways, recorded in turns: its opening, each request message, and the request's end.
//!
//! A turn's entry holds the replies that the caller took before its next message, so replay releases each reply after
//! the message that preceded it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};

use super::line::Line;
use crate::body::MAX_BODY;
use crate::body::events::{Framing, Splitter};
use crate::broker::{Answer, Broker, Route, play};
use crate::exchange::{Error, ErrorKind, Request, ResponseChunk};
use crate::http::body::Body;
use crate::http::mediate::{self, Reply};
use crate::http::respond;
use crate::http::serve::Incoming;
use crate::policy::headers::TURN;

struct Conversation {
    broker: Broker,
    request: Request,
    /// The service, unless the call is replayed.
    line: Option<Line>,
    turns: usize,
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

pub(super) async fn hold(mut incoming: Incoming, broker: Broker) -> Reply {
    let (request, body) = (incoming.request.clone(), std::mem::take(&mut incoming.body));
    let opened = broker.route(&opening(&request)).and_then(|route| match &route {
        Route::Recorded(_) => Ok((None, route)),
        Route::Live(ticket) => Ok((Some(Line::open(&broker, incoming, &ticket.request)?), route)),
    });
    let (line, route) = match opened {
        Ok(opened) => opened,
        Err(error) => return mediate::conclude(&broker, &request, Err(error)),
    };
    let mut conversation = Conversation {
        broker: broker.clone(),
        request: request.clone(),
        line,
        turns: 0,
        is_end_due: false,
        is_closed: false,
        answers: VecDeque::new(),
        reader: Waker::noop().clone(),
    };
    conversation.take_turn(Ok(route));
    let shared = Arc::new(Mutex::new(conversation));
    // The caller may send any number of messages before it reads, so they are taken by a task of their own.
    let listening = AbortOnDrop(tokio::spawn(listen(shared.clone(), body)));
    let answer = stream::poll_fn(move |context| {
        let _listening = &listening;
        lock(&shared).poll_reply(context)
    });
    mediate::conclude(&broker, &request, respond::streamed(answer.boxed()).await)
}

async fn listen(conversation: Arc<Mutex<Conversation>>, body: Body) {
    let (mut frames, mut splitter) = (body.into_frames(), Splitter::new(Framing::LengthPrefixed));
    while splitter.pending() <= MAX_BODY
        && let Some(frame) = frames.next().await
    {
        let Ok(frame) = frame else { return };
        splitter.feed(frame.data_ref().map_or(&[], |data| data));
        while let Some(message) = splitter.next_event() {
            lock(&conversation).say(Some(message));
        }
    }
    let mut conversation = lock(&conversation);
    if let Some(rest) = splitter.remainder() {
        conversation.say(Some(rest));
    }
    // The end is a turn only once the caller reads on. If it leaves instead, it would race with the end of the test.
    conversation.is_end_due = true;
    if let Some(line) = &mut conversation.line {
        line.end_request();
    }
    conversation.reader.wake_by_ref();
}

impl Conversation {
    /// Takes the turn of a message, or of the request's end.
    fn say(&mut self, message: Option<Bytes>) {
        if self.line.as_ref().is_some_and(Line::has_ended) || self.is_closed {
            return;
        }
        self.turns += 1;
        self.is_closed = message.is_none();
        let turn = if self.is_closed { "end".to_owned() } else { self.turns.to_string() };
        let request = self.request.clone().with_header(TURN, turn).with_body(message.unwrap_or_default());
        self.take_turn(self.broker.route(&request));
        self.reader.wake_by_ref();
    }

    fn take_turn(&mut self, route: Result<Route, Error>) {
        let answer = match (route, &mut self.line) {
            (Ok(Route::Recorded(response)), None) => {
                let has_status = !response.trailers.is_empty() || response.headers.get("grpc-status").is_some();
                self.is_closed |= has_status || response.error.is_some();
                Ok(play(response, true))
            }
            (Ok(Route::Live(ticket)), Some(line)) => {
                let answer = line.turn(ticket);
                // The turn before has ended with that, which the journal must learn even if the caller reads no further.
                if let Some(previous) = self.answers.pop_back() {
                    self.answers.push_back(prefetch(previous));
                }
                Ok(answer)
            }
            (Ok(_), _) => {
                let report = "a call that streams both ways can't be part replayed and part live. Use RECORD=1.";
                Err(self.broker.fault_in(&self.request, &Error::new(ErrorKind::Miss, report)))
            }
            (Err(error), _) => Err(error),
        };
        if answer.is_err() {
            self.is_closed = true;
            self.answers.clear();
        }
        self.answers.push_back(answer.unwrap_or_else(|error| stream::iter([Err(error)]).boxed()));
    }

    fn poll_reply(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<ResponseChunk, Error>>> {
        self.reader.clone_from(context.waker());
        loop {
            let is_caught_up = self.answers.len() <= usize::from(self.line.is_some());
            if is_caught_up && std::mem::take(&mut self.is_end_due) {
                self.say(None);
            }
            let Some(answer) = self.answers.front_mut() else {
                let is_over = self.is_closed || self.line.as_ref().is_some_and(Line::has_ended);
                return if is_over { Poll::Ready(None) } else { Poll::Pending };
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

fn lock(conversation: &Mutex<Conversation>) -> MutexGuard<'_, Conversation> {
    conversation.lock().unwrap_or_else(PoisonError::into_inner)
}

struct AbortOnDrop(tokio::task::JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
