//! The live end of a duplex call: one real connection, whose replies are dealt out to its turns.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use futures_util::stream::{self, StreamExt};

use crate::broker::answer::{Answer, Source};
use crate::broker::record::live::LiveCall;
use crate::exchange::{Headers, Request, ResponseChunk, TransportError};
use crate::host::lock;
use crate::protocol::Protocol;

/// The way to the service. It is dropped without being closed if the caller breaks off.
pub(crate) trait Outbox: Send {
    /// Sends a turn's message, without waiting. If the service has gone, its replies say why.
    fn send(&mut self, request: &Request);

    /// Tells the service that no more messages come.
    #[cfg_attr(not(feature = "_grpc"), allow(dead_code))]
    fn close(self: Box<Self>) {}
}

/// An adapter's connection to the real service.
pub(crate) struct Link {
    /// Gone once the caller has sent its last message.
    outbox: Option<Box<dyn Outbox>>,
    replies: Arc<Mutex<Replies>>,
    turn_headers: Option<Arc<dyn Fn() -> Headers + Send + Sync>>,
}

/// What the service sends, which each turn reads until the next one begins.
struct Replies {
    /// Gone once the call has ended.
    source: Option<Source>,
    /// How many turns have begun.
    turns: usize,
    has_begun: bool,
}

impl Link {
    /// `replies` holds a chunk for each message of the service.
    pub(crate) fn new(outbox: impl Outbox + 'static, replies: Source) -> Self {
        let replies = Replies {
            source: Some(replies),
            turns: 0,
            has_begun: false,
        };
        Self {
            outbox: Some(Box::new(outbox)),
            replies: Arc::new(Mutex::new(replies)),
            turn_headers: None,
        }
    }

    /// Sets the headers of each turn after the service's own head, which tell the cassette the
    /// type of the messages. No caller receives them.
    #[cfg(feature = "_grpc")]
    pub(crate) fn with_turn_headers(
        mut self,
        headers: impl Fn() -> Headers + Send + Sync + 'static,
    ) -> Self {
        self.turn_headers = Some(Arc::new(headers));
        self
    }

    pub(super) fn send(&mut self, request: &Request) {
        if let Some(outbox) = &mut self.outbox {
            outbox.send(request);
        }
    }

    #[cfg(feature = "_grpc")]
    pub(super) fn close(&mut self) {
        if let Some(outbox) = self.outbox.take() {
            outbox.close();
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        lock(&self.replies).source.is_none()
    }

    /// Ends the turn before, and answers `live_call` with the replies from now on.
    pub(super) fn begin_turn(&mut self, live_call: Box<LiveCall>) -> Answer {
        let replies = self.replies.clone();
        lock(&replies).turns += 1;
        let this_turn = lock(&replies).turns;
        let protocol = live_call.request.rules();
        // Under `verify` the caller follows the recording, so a turn is as long as it was there.
        let recorded_length = live_call.recorded().map(|recorded| {
            recorded.clone().into_chunks().len() + usize::from(recorded.error.is_some())
        });
        let mut headers = self.turn_headers.clone();
        let source = stream::poll_fn(move |context| {
            let mut replies = lock(&replies);
            if recorded_length.is_none() && replies.turns != this_turn {
                return Poll::Ready(None);
            }
            if let Some(headers) = headers.take().filter(|_| replies.has_begun) {
                let (status, headers) = (None, headers());
                return Poll::Ready(Some(Ok(ResponseChunk::Head { status, headers })));
            }
            replies.poll_next(protocol, context)
        });
        live_call.answer(source.take(recorded_length.unwrap_or(usize::MAX)).boxed())
    }
}

impl Replies {
    fn poll_next(
        &mut self,
        protocol: &dyn Protocol,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<ResponseChunk, TransportError>>> {
        let Some(source) = &mut self.source else {
            return Poll::Ready(None);
        };
        let item = ready!(source.poll_next_unpin(context));
        self.has_begun = true;
        match &item {
            Some(Ok(ResponseChunk::Data(_))) => {}
            Some(Ok(ResponseChunk::Head { headers, .. })) if !has_status(protocol, headers) => {}
            _ => self.source = None,
        }
        Poll::Ready(item)
    }
}

/// Whether a head tells how its call ended, so that nothing follows it.
pub(super) fn has_status(protocol: &dyn Protocol, headers: &Headers) -> bool {
    headers
        .iter()
        .any(|(name, _)| protocol.is_status_header(name))
}
