//! A call that streams both ways: its request is taken a message at a time, while its response is
//! read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};

use super::link;
use super::status::has_status;
use crate::broker::Broker;
use crate::broker::conversation::duplex::Duplex;
use crate::exchange::{Request, ResponseChunk};
use crate::http::body::Body;
use crate::http::received::ReceivedCall;
use crate::http::{Reply, call, respond};
use crate::protocol::http::headers::TURN;
use crate::syntax::MAX_BODY;
use crate::syntax::events::{Framing, Splitter};

/// The request of a conversation's first turn, which has no message.
pub(super) fn opening(request: &Request) -> Request {
    request.clone().with_header(TURN, "0")
}

pub(super) async fn serve(received: ReceivedCall, broker: Broker) -> Reply {
    let request = received.request;
    let connect = |opening: &Request| link::open(&broker, received.transport, opening);
    let duplex = match Duplex::open(&broker, &opening(&request), connect) {
        Ok(duplex) => Arc::new(Mutex::new(duplex)),
        Err(error) => return call::conclude(&broker, &request, Err(error)),
    };
    // The caller may send any number of messages before it reads, so they have a task of their own.
    let forwarding = forward(request.clone(), received.body, duplex.clone());
    let forwarding = AbortOnDrop(tokio::spawn(forwarding));
    let answer = stream::poll_fn(move |context| {
        let _forwarding = &forwarding;
        lock(&duplex).poll_next_unpin(context)
    });
    let mut answer = Box::pin(answer.peekable());
    let response = match answer.as_mut().peek().await {
        // Clients take a status from the head only if the stream ends there.
        Some(Ok(ResponseChunk::Head { headers, .. })) if has_status(headers) => {
            respond::prefetched(answer).await
        }
        _ => respond::streamed(answer).await,
    };
    call::conclude(&broker, &request, response)
}

/// Takes a turn for each message of `body`, and one for its end.
async fn forward(head: Request, body: Body, duplex: Arc<Mutex<Duplex>>) {
    let mut sent = 0;
    let mut send = |message: Bytes| {
        sent += 1;
        let turn = head.clone().with_header(TURN, sent.to_string());
        lock(&duplex).send(&turn.with_body(message));
    };
    let mut frames = body.into_frames();
    let mut splitter = Splitter::new(Framing::LengthPrefixed);
    while splitter.pending() <= MAX_BODY
        && let Some(frame) = frames.next().await
    {
        match frame {
            Ok(frame) => splitter.feed(frame.data_ref().map_or(&[], |data| data)),
            Err(error) => return lock(&duplex).break_off(&format!("the request failed: {error}")),
        }
        while let Some(message) = splitter.next_event() {
            send(message);
        }
    }
    if let Some(unfinished) = splitter.remainder() {
        send(unfinished);
    }
    lock(&duplex).close(head.with_header(TURN, "end"));
}

fn lock(duplex: &Mutex<Duplex>) -> MutexGuard<'_, Duplex> {
    duplex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends a task together with its owner.
struct AbortOnDrop(tokio::task::JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
