//! A call that streams both ways: its request is taken a message at a time, while its response is
//! read.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use http_body::Frame;
use tokio::sync::mpsc;

use super::status::has_status;
use crate::broker::Broker;
use crate::broker::conversation::duplex::{Duplex, Link, Outbox};
use crate::exchange::{Error, Headers, Request, ResponseChunk};
use crate::host::lock;
use crate::http::body::Body;
use crate::http::live::LiveResponse;
use crate::http::received::{ReceivedCall, Transport};
use crate::http::{BoxError, Reply, call, respond};
use crate::protocol::http::headers::TURN;
use crate::syntax::MAX_BODY;
use crate::syntax::events::{Framing, Splitter};
use crate::syntax::protobuf::NAMES_HEADER;

/// The request of a conversation's first turn, which has no message.
pub(super) fn opening(request: &Request) -> Request {
    request.clone().with_header(TURN, "0")
}

pub(super) async fn serve(received: ReceivedCall, broker: Broker) -> Reply {
    let request = received.request;
    let connect = |opening: &Request| open_link(&broker, received.transport, opening);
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

/// Ends a task together with its owner.
struct AbortOnDrop(tokio::task::JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Starts the real call that `opening` describes.
fn open_link(broker: &Broker, transport: Transport, opening: &Request) -> Result<Link, Error> {
    let mut request = opening.clone();
    request.headers.remove(TURN);
    request.headers.remove("content-length");
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let frames = stream::poll_fn(move |context| receiver.poll_recv(context));
    let sending = transport.send(&request, Body::streamed(frames))?;
    let chunks = sending.map(move |reply| {
        let chunks = reply
            .map_err(Error::from)
            .and_then(|response| LiveResponse::new(response).into_chunks(&request));
        chunks.unwrap_or_else(|error| stream::iter([Err(error)]).boxed())
    });
    let replies = broker.source(opening, chunks.flatten_stream().boxed());
    let (broker, opening) = (broker.downgrade(), opening.clone());
    let headers = move || {
        let mut headers = Headers::from_iter([("content-type", "application/grpc")]);
        let names = broker
            .upgrade()
            .and_then(|own| own.reflected_names(&opening));
        if let Some(names) = names.filter(|own| !own.response.is_empty()) {
            headers.append(NAMES_HEADER, names.response);
        }
        headers
    };
    Ok(Link::new(RequestBody(Some(sender)), replies).with_turn_headers(headers))
}

/// Writes the body of the real request. It is empty once that body has ended.
struct RequestBody(Option<mpsc::UnboundedSender<Result<Frame<Bytes>, BoxError>>>);

impl Outbox for RequestBody {
    fn send(&mut self, request: &Request) {
        if let Some(sender) = &self.0 {
            let _ = sender.send(Ok(Frame::data(request.body.clone())));
        }
    }

    fn close(mut self: Box<Self>) {
        self.0 = None;
    }
}

/// A request that is broken off must not look whole to the service.
impl Drop for RequestBody {
    fn drop(&mut self) {
        if let Some(sender) = &self.0 {
            let _ = sender.send(Err("the caller broke off its request".into()));
        }
    }
}
