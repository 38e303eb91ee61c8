//! A replayed answer whose parts wait for their turns among the other calls.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};

use super::order::EarlyCall;
use crate::broker::answer::{Answer, answer_items};
use crate::broker::run::Run;
use crate::exchange::{Error, Request, Response, ResponseChunk};
use crate::host::Ticket;
use crate::order::Wanted;
use crate::order::placement::AnswerPart;
use crate::values::placeholder::{self, may_hold_generated};

/// What holds an answer back.
pub(crate) struct Hold {
    pub(crate) run: Arc<Run>,
    pub(crate) ticket: Arc<Ticket>,
    pub(crate) early_call: Option<EarlyCall>,
    /// The service has sent even its first part of its own accord.
    pub(crate) is_pushed: bool,
    /// The call's position in the journal, if the run stores it again.
    pub(crate) position: Option<usize>,
    pub(crate) is_turn: bool,
    pub(crate) unrestored: Option<Unrestored>,
}

/// An answer that echoes values which only the calls that it waits for will send.
pub(crate) struct Unrestored {
    request: Request,
    response: Response,
}

impl Unrestored {
    pub(crate) fn of(request: &Request, response: &Response, is_rehearsal: bool) -> Option<Self> {
        (is_rehearsal || has_placeholders(response)).then(|| Self {
            request: request.clone(),
            response: response.clone(),
        })
    }

    /// The response, with the values that are known by now.
    fn whole(&self, run: &Run) -> Result<Response, Error> {
        let mut response = self.response.clone();
        run.state().matcher.table.restore(&mut response)?;
        self.request
            .rules()
            .repair_length(&self.request, &mut response);
        if has_placeholders(&response) {
            response.headers.remove("content-length");
        }
        Ok(response)
    }

    /// One chunk of the response, with the values that are known by now.
    fn chunk(&self, chunk: Bytes, run: &Run) -> Result<Bytes, Error> {
        let mut piece = Response {
            headers: self.response.headers.clone(),
            chunks: vec![chunk],
            ..Response::new()
        };
        run.state().matcher.table.restore(&mut piece)?;
        Ok(piece.body())
    }
}

fn has_placeholders(response: &Response) -> bool {
    let headers = response.headers.iter().map(|(_, value)| value);
    let chunks = response.chunks.iter().map(|chunk| &chunk[..]);
    let has_any = |text| may_hold_generated(text) || !placeholder::brought(text).is_empty();
    headers.chain(chunks).any(has_any)
}

/// An answer, as far as its caller has not received it.
struct HeldAnswer {
    hold: Hold,
    items: VecDeque<Result<ResponseChunk, Error>>,
    /// Its chunks are messages, which the caller takes one by one.
    is_stream: bool,
    /// The parts before this one wait for nothing.
    next_held: Option<AnswerPart>,
    has_started: bool,
    chunks_given: usize,
}

impl Hold {
    pub(crate) fn answer(self, response: Response) -> Answer {
        let answer = HeldAnswer {
            is_stream: response.chunks.len() > 1 || response.status.is_none() || self.is_turn,
            items: answer_items(response).collect(),
            hold: self,
            next_held: Some(AnswerPart::Start),
            has_started: false,
            chunks_given: 0,
        };
        let next = async |mut answer: HeldAnswer| Some((answer.next().await?, answer));
        stream::unfold(answer, next).fuse().boxed()
    }
}

impl HeldAnswer {
    async fn next(&mut self) -> Option<Result<ResponseChunk, Error>> {
        if let Some(call) = self.hold.early_call.take()
            && let Err(error) = call.wait().await
        {
            self.items.clear();
            return Some(Err(error));
        }
        let part = self.next_part();
        if self.is_held(part) {
            let is_push = self.hold.is_pushed || (self.is_stream && part != AnswerPart::Start);
            let kind = if is_push {
                Wanted::Pushed
            } else {
                Wanted::Replayed
            };
            self.next_held = self.hold.ticket.wait_for(kind(part)).await;
        }

        if let Err(error) = self.restore_next() {
            self.items = VecDeque::from([Err(error)]);
        }
        let item = self.items.pop_front()?;
        self.has_started = true;
        self.chunks_given += usize::from(matches!(item, Ok(ResponseChunk::Data(_))));
        if let Some(position) = self.hold.position {
            self.hold.run.state().journal.arrive(position, part);
        }
        // Nothing waits for a caller to read a whole body, or on to the end. It may never do so.
        let following = self.next_part();
        let goes_on = self.is_stream && matches!(following, AnswerPart::Chunk(_));
        if !goes_on || self.is_held(following) {
            self.hold.ticket.finish_step();
        }
        Some(item)
    }

    fn is_held(&self, part: AnswerPart) -> bool {
        self.next_held.is_some_and(|first| first <= part)
    }

    fn restore_next(&mut self) -> Result<(), Error> {
        let Some(unrestored) = &self.hold.unrestored else {
            return Ok(());
        };
        if !self.has_started {
            // The caller may have taken the failure out, to wait before it.
            let restored = answer_items(unrestored.whole(&self.hold.run)?);
            for (item, restored) in self.items.iter_mut().zip(restored) {
                *item = restored;
            }
        } else if let Some(Ok(ResponseChunk::Data(bytes))) = self.items.front_mut() {
            *bytes = unrestored.chunk(bytes.clone(), &self.hold.run)?;
        }
        Ok(())
    }

    fn next_part(&self) -> AnswerPart {
        match self.items.front() {
            _ if !self.has_started => AnswerPart::Start,
            Some(Ok(ResponseChunk::Data(_))) => AnswerPart::Chunk(self.chunks_given),
            _ => AnswerPart::End,
        }
    }
}
