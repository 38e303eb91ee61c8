//! Giving a recorded response to its caller.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use futures_util::future::{self, Either, FutureExt};
use futures_util::stream::{self, StreamExt};

use super::held::{Hold, Unrestored};
use super::twins::Unanswered;
use crate::broker::answer::{Answer, ready_answer};
use crate::broker::order::Gates;
use crate::broker::run::{Run, RunState};
use crate::exchange::Request;
use crate::exchange::{Response, TransportErrorKind};
use crate::host::durations::WallClock;
use crate::host::timer::{Timer, Wait};
use crate::order::placement::{AnswerPart, Usage};

/// A response from the cassette or from a stub, which its caller has not received yet.
pub(crate) struct Playback {
    response: Response,
    /// Set if other calls have to come first.
    hold: Option<Box<Hold>>,
    /// Set if the response is that of an optional entry with nothing in it.
    pub(crate) unanswered: Option<Box<Unanswered>>,
    /// It is no part of the cassette, nor of a conversation.
    #[cfg_attr(not(feature = "_duplex"), allow(dead_code))]
    pub(crate) is_stubbed: bool,
}

impl Playback {
    /// The playback of an entry at its first use. `position` is the call's in the journal, if the
    /// run stores it again.
    pub(crate) fn of_entry(
        run: &Arc<Run>,
        state: &mut RunState,
        entry: usize,
        request: &Request,
        response: Response,
        position: Option<usize>,
    ) -> Self {
        let placement = &run.entries()[entry].placement;
        let gates = match placement.usage {
            Usage::Repeatable => None,
            _ => Gates::begin(&run.pacer, entry),
        };
        if let (None, Some(position)) = (&gates, position) {
            state.journal.arrive(position, AnswerPart::Start);
        }
        let hold = gates.map(|gates| Hold {
            run: run.clone(),
            gates,
            position,
            is_turn: placement.conversation.is_some(),
            unrestored: Unrestored::of(request, &response),
        });
        let mut playback = Self::held(response, hold);
        if placement.usage == Usage::Optional && run.entries()[entry].response.is_blank() {
            playback.unanswered = Some(Box::new(Unanswered {
                run: run.clone(),
                entry,
                request: request.clone(),
            }));
        }
        playback
    }

    pub(crate) fn new(response: Response) -> Self {
        Self::held(response, None)
    }

    pub(crate) fn held(response: Response, hold: Option<Hold>) -> Self {
        let hold = hold.map(Box::new);
        Self {
            response,
            hold,
            unanswered: None,
            is_stubbed: false,
        }
    }

    pub(crate) fn stubbed(response: Response) -> Self {
        Self {
            is_stubbed: true,
            ..Self::new(response)
        }
    }

    #[cfg(any(feature = "_conversations", feature = "_http"))]
    pub(crate) fn response(&self) -> &Response {
        &self.response
    }

    /// Whether the response may be given at once, with [`Self::into_response`].
    pub(crate) fn is_due(&self) -> bool {
        self.hold.is_none()
    }

    /// Gives the whole response now.
    #[cfg(any(feature = "_http", feature = "postgres"))]
    pub(crate) fn into_response(self) -> Response {
        self.response
    }

    /// The response, a chunk at a time, for a caller that can wait.
    pub(crate) fn into_answer(mut self) -> Answer {
        let timer = &WallClock;
        let error = &mut self.response.error;
        let Some(cancelled) = error.take_if(|error| error.kind() == TransportErrorKind::Cancelled)
        else {
            return self.in_order(timer);
        };
        let unanswered = self.unanswered.take();
        let ending = async move {
            let twin = match unanswered {
                Some(call) => call.answer_of_twin(timer).boxed(),
                None => future::pending().boxed(),
            };
            let error = match future::select(twin, timer.sleep(timer.limit(Wait::GiveUp))).await {
                Either::Left((Ok(response), _)) => return ready_answer(response),
                Either::Left((Err(error), _)) => error,
                Either::Right(_) => cancelled.into(),
            };
            stream::iter([Err(error)]).boxed()
        };
        let ending = stream::once(ending).flatten();
        self.in_order(timer).chain(ending).boxed()
    }

    /// The same for a caller that blocks its thread. The answer is ready whenever it is polled.
    pub(crate) fn into_blocking_answer(self) -> Answer {
        let timer = &WallClock;
        // The calls that it would wait for may need this very thread.
        if self.is_due() || !timer.may_block() {
            return ready_answer(self.response);
        }
        let mut answer = self.in_order(timer);
        stream::poll_fn(move |_| {
            let waker = Waker::from(Arc::new(Unparker(thread::current())));
            loop {
                match answer.poll_next_unpin(&mut Context::from_waker(&waker)) {
                    Poll::Pending => thread::park(),
                    ready => return ready,
                }
            }
        })
        .boxed()
    }

    fn in_order(self, timer: &'static dyn Timer) -> Answer {
        match self.hold {
            Some(hold) => hold.answer(self.response, timer),
            None => ready_answer(self.response),
        }
    }
}

/// Wakes a thread that waits for an answer.
struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
