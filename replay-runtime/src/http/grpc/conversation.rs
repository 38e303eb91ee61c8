//! A call that streams both ways: its request is taken a message at a time, while its response is read.

use std::sync::{Arc, Mutex};

use futures_util::stream::{self, StreamExt};

use super::lock;
use super::status::has_status;
use super::turns::Turns;
use crate::broker::Broker;
use crate::exchange::ResponseChunk;
use crate::http::body::Body;
use crate::http::incoming::Incoming;
use crate::http::{Reply, call, respond};
use crate::syntax::MAX_BODY;
use crate::syntax::events::{Framing, Splitter};

pub(super) async fn hold(
    Incoming {
        request,
        body,
        transport,
        ..
    }: Incoming,
    broker: Broker,
) -> Reply {
    let turns = match Turns::open(&broker, &request, transport) {
        Ok(turns) => turns,
        Err(error) => return call::conclude(&broker, &request, Err(error)),
    };
    let shared = Arc::new(Mutex::new(turns));
    // The caller may send any number of messages before it reads, so they are taken by a task of their own.
    let listening = AbortOnDrop(tokio::spawn(listen(shared.clone(), body)));
    let answer = stream::poll_fn(move |context| {
        let _listening = &listening;
        lock(&shared).poll_reply(context)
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

async fn listen(turns: Arc<Mutex<Turns>>, body: Body) {
    let (mut frames, mut splitter) = (body.into_frames(), Splitter::new(Framing::LengthPrefixed));
    while splitter.pending() <= MAX_BODY
        && let Some(frame) = frames.next().await
    {
        match frame {
            Ok(frame) => splitter.feed(frame.data_ref().map_or(&[], |data| data)),
            Err(error) => return lock(&turns).break_off(&error),
        }
        while let Some(message) = splitter.next_event() {
            lock(&turns).say(Some(message));
        }
    }
    lock(&turns).end_request(splitter.remainder());
}

struct AbortOnDrop(tokio::task::JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
