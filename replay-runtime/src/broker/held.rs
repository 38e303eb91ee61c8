//! A replayed answer whose parts wait for their turns among the other calls.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::stream::{self, StreamExt};

use super::answer::{Answer, answer_items};
use super::order::Gates;
use super::run::Run;
use super::timer::Timer;
use crate::cassette::AnswerPart;
use crate::exchange::{Error, Response, ResponseChunk};

/// What holds an answer back.
pub(super) struct Hold {
    pub(super) run: Arc<Run>,
    pub(super) gates: Gates,
    /// The call's position in the journal, if the run stores it again.
    pub(super) position: Option<usize>,
    pub(super) is_turn: bool,
}

/// An answer, as far as its caller has not received it.
struct HeldAnswer {
    hold: Hold,
    items: VecDeque<Result<ResponseChunk, Error>>,
    /// Its chunks are messages, which the caller takes one by one.
    is_stream: bool,
    has_started: bool,
    chunks_given: usize,
}

impl Hold {
    pub(super) fn answer(self, response: Response, timer: &'static dyn Timer) -> Answer {
        let answer = HeldAnswer {
            is_stream: response.chunks.len() > 1 || response.status.is_none() || self.is_turn,
            items: answer_items(response).collect(),
            hold: self,
            has_started: false,
            chunks_given: 0,
        };
        let next = move |mut answer: HeldAnswer| async move {
            let item = answer.next(timer).await?;
            Some((item, answer))
        };
        stream::unfold(answer, next).fuse().boxed()
    }
}

impl HeldAnswer {
    async fn next(&mut self, timer: &dyn Timer) -> Option<Result<ResponseChunk, Error>> {
        let part = self.next_part();
        let is_push = self.is_stream && part != AnswerPart::Start;
        self.hold.gates.pass(part, is_push, timer).await;

        let item = self.items.pop_front()?;
        self.has_started = true;
        self.chunks_given += usize::from(matches!(item, Ok(ResponseChunk::Data(_))));
        if let Some(position) = self.hold.position {
            self.hold.run.state().journal.arrive(position, part);
        }
        // Nothing waits for a caller to read a whole body, or on to the end. It may never do so.
        let following = self.next_part();
        let goes_on = self.is_stream && matches!(following, AnswerPart::Chunk(_));
        if !goes_on || self.hold.gates.is_before(following) {
            self.hold.gates.finish_current();
        }
        Some(item)
    }

    fn next_part(&self) -> AnswerPart {
        match self.items.front() {
            _ if !self.has_started => AnswerPart::Start,
            Some(Ok(ResponseChunk::Data(_))) => AnswerPart::Chunk(self.chunks_given),
            _ => AnswerPart::End,
        }
    }
}
