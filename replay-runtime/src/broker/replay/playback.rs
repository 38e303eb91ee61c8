//! Giving a recorded response to its caller.

use std::sync::Arc;

use futures_util::stream::{self, StreamExt};

use super::held::{Hold, Unrestored};
use super::lookup;
use super::order::{self, EarlyCall};
use crate::broker::answer::{Answer, ready_answer};
use crate::broker::run::{Run, RunState};
use crate::cassette::Entry;
use crate::exchange::{Error, Request, Response, TransportErrorKind};
use crate::host::{tasks, wait_for_caller};
use crate::order::Effect;
use crate::order::placement::{AnswerPart, Usage};

/// A response from the cassette or from a stub, which its caller has not received yet.
pub(crate) struct Playback {
    response: Response,
    /// Set if other calls have to come first.
    hold: Option<Box<Hold>>,
    /// Set if the response is that of an optional entry with nothing in it.
    unanswered: Option<Box<Unanswered>>,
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
        let is_early = placement.usage != Usage::Repeatable
            && order::first_missing(run, state, entry).is_some();
        let ticket = match placement.usage {
            Usage::Repeatable => None,
            _ => run.pacer.begin_replayed(entry, is_early).map(Arc::new),
        };
        if let Some(ticket) = &ticket {
            if placement.is_racing || run.entries()[entry].learned.any_order {
                ticket.gives_way();
            }
            if let Some(duration) = request.rules().longest_hold(request) {
                ticket.limit(duration);
            }
        }
        if let (None, Some(position)) = (&ticket, position) {
            state.journal.arrive(position, AnswerPart::Start);
        }
        let hold = ticket.map(|ticket| Hold {
            run: run.clone(),
            early_call: is_early.then(|| EarlyCall::new(run, ticket.clone(), entry, request)),
            is_pushed: request.rules().waits_for_others(request)
                && request.rules().effect(request) == Effect::None,
            ticket,
            position,
            is_turn: placement.conversation.is_some(),
            unrestored: Unrestored::of(request, &response, state.learning.is_some()),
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

    fn held(response: Response, hold: Option<Hold>) -> Self {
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

    /// The call's place among the others, if its answer may have to wait.
    #[cfg(feature = "_wire")]
    pub(crate) fn ticket(&self) -> Option<Arc<crate::host::Ticket>> {
        Some(self.hold.as_ref()?.ticket.clone())
    }

    /// Gives the whole response now.
    #[cfg(any(feature = "_http", feature = "_wire"))]
    pub(crate) fn into_response(self) -> Response {
        if let Some(call) = self.hold.and_then(|hold| hold.early_call) {
            call.pardon();
        }
        self.response
    }

    /// The response, a chunk at a time, for a caller that can wait.
    pub(crate) fn into_answer(mut self) -> Answer {
        let error = &mut self.response.error;
        let Some(cancelled) = error.take_if(|error| error.kind() == TransportErrorKind::Cancelled)
        else {
            return self.in_order();
        };
        let unanswered = self.unanswered.take();
        let ending = async move {
            let entry = wait_for_caller(|| unanswered.as_ref()?.equal_call()).await;
            let response = match unanswered.zip(entry) {
                Some((call, entry)) => call.response_of(entry),
                None => Err(cancelled.into()),
            };
            response.map_or_else(|error| stream::iter([Err(error)]).boxed(), ready_answer)
        };
        let ending = stream::once(ending).flatten();
        self.in_order().chain(ending).boxed()
    }

    /// The response for a caller that blocks its thread. It is ready whenever it is polled.
    pub(crate) fn into_blocking_answer(mut self) -> Answer {
        if let Some(call) = self.hold.as_mut().and_then(|hold| hold.early_call.take())
            && let Err(error) = tasks::block_on_future(call.wait())
        {
            return stream::iter([Err(error)]).boxed();
        }
        // The calls that it would wait for may need this very thread.
        if self.is_due() || !tasks::may_block() {
            return ready_answer(self.response);
        }
        let mut answer = self.in_order();
        stream::poll_fn(move |_| tasks::block_on(|context| answer.poll_next_unpin(context)).into())
            .boxed()
    }

    fn in_order(self) -> Answer {
        match self.hold {
            Some(hold) => hold.answer(self.response),
            None => ready_answer(self.response),
        }
    }
}

/// A call whose entry was given up before any of its answer arrived.
struct Unanswered {
    run: Arc<Run>,
    entry: usize,
    request: Request,
}

impl Unanswered {
    /// The entry of an equal call that overlapped this one, was answered, and has been asked for.
    fn equal_call(&self) -> Option<usize> {
        let state = self.run.state();
        let entries = self.run.entries();
        let is_equal_call = |(position, entry): (usize, &Entry)| {
            position.saturating_add(entry.placement.reach()) >= self.entry
                && entry.match_digest == entries[self.entry].match_digest
                && entry.placement.conversation.is_none()
                && !entry.response.was_given_up()
                && state.index.is_used(position)
        };
        entries.iter().enumerate().position(is_equal_call)
    }

    fn response_of(&self, entry: usize) -> Result<Response, Error> {
        lookup::response_for(&self.run, &self.run.state(), &self.request, entry)
    }
}
