//! The live end of a conversation: one real call, whose replies are dealt out to its turns.

use std::sync::{Arc, Mutex};
use std::task::{Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use http_body::Frame;
use tokio::sync::mpsc;

use super::lock;
use super::status::has_status;
use crate::broker::{Answer, Broker, LiveCall, Source};
use crate::exchange::{Error, Headers, Request, ResponseChunk};
use crate::http::BoxError;
use crate::http::body::Body;
use crate::http::incoming::Transport;
use crate::http::live::{self, LiveResponse};
use crate::protocol::http::headers::TURN;

pub(super) struct LiveStream {
    outbox: Option<mpsc::UnboundedSender<Result<Frame<Bytes>, BoxError>>>,
    replies: Arc<Mutex<Replies>>,
}

struct Replies {
    /// Gone once the call has ended.
    source: Option<Source>,
    turn: usize,
    has_head: bool,
}

impl LiveStream {
    pub(super) fn open(
        broker: &Broker,
        transport: Transport,
        opening: &Request,
    ) -> Result<Self, Error> {
        let mut request = opening.clone();
        request.headers.remove(TURN);
        request.headers.remove("content-length");
        let (outbox, mut messages) = mpsc::unbounded_channel();
        let frames = stream::poll_fn(move |context| messages.poll_recv(context));
        let sending = transport.send(&request, Body::streamed(frames))?;
        let chunks = sending.map(move |reply| {
            let chunks = reply
                .map_err(Error::from)
                .and_then(|response| LiveResponse::new(response).into_chunks(&request));
            chunks.unwrap_or_else(|error| stream::iter([Err(error)]).boxed())
        });
        let source = Some(live::source(
            broker,
            opening,
            chunks.flatten_stream().boxed(),
        ));
        Ok(Self {
            outbox: Some(outbox),
            replies: Arc::new(Mutex::new(Replies {
                source,
                turn: 0,
                has_head: false,
            })),
        })
    }

    /// Sends the ticket's message, and ends the turn before.
    pub(super) fn turn(&mut self, ticket: Box<LiveCall>) -> Answer {
        if let Some(outbox) = self
            .outbox
            .as_ref()
            .filter(|_| !ticket.request.body.is_empty())
        {
            // If the service no longer listens, its replies say why.
            let _ = outbox.send(Ok(Frame::data(ticket.request.body.clone())));
        }
        let (replies, recorded) = (self.replies.clone(), ticket.recorded().cloned());
        let own_turn = {
            let mut replies = lock(&replies);
            replies.turn += 1;
            replies.turn
        };
        // Under `verify` the caller follows the recording, so a turn is as long as it was there.
        let expected = recorded
            .map(|recorded| usize::from(recorded.error.is_some()) + recorded.into_chunks().len());
        let mut head = Some(ResponseChunk::Head {
            status: None,
            headers: Headers::from_iter([("content-type", "application/grpc")]),
        });
        let source = stream::poll_fn(move |context| {
            let replies = &mut *lock(&replies);
            if expected.is_none() && replies.turn != own_turn {
                return Poll::Ready(None);
            }
            if let Some(head) = head.take().filter(|_| replies.has_head) {
                return Poll::Ready(Some(Ok(head)));
            }
            let Some(source) = &mut replies.source else {
                return Poll::Ready(None);
            };
            let item = ready!(source.poll_next_unpin(context));
            match &item {
                Some(Ok(ResponseChunk::Data(_))) => {}
                Some(Ok(ResponseChunk::Head { headers, .. })) if !has_status(headers) => {
                    replies.has_head = true
                }
                _ => replies.source = None,
            }
            Poll::Ready(item)
        });
        ticket.answer(source.take(expected.unwrap_or(usize::MAX)).boxed())
    }

    pub(super) fn end_request(&mut self) {
        self.outbox = None;
    }

    pub(super) fn has_ended(&self) -> bool {
        lock(&self.replies).source.is_none()
    }
}

/// A request that is broken off must not look whole to the service.
impl Drop for LiveStream {
    fn drop(&mut self) {
        if let Some(outbox) = &self.outbox {
            let _ = outbox.send(Err("the caller broke off its request".into()));
        }
    }
}
