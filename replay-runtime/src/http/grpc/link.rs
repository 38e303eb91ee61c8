//! The real call behind a conversation.

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use http_body::Frame;
use tokio::sync::mpsc;

use crate::broker::Broker;
use crate::broker::conversation::duplex::{Link, Outbox};
use crate::exchange::{Error, Headers, Request};
use crate::http::BoxError;
use crate::http::body::Body;
use crate::http::live::LiveResponse;
use crate::http::transport::Transport;
use crate::protocol::http::headers::TURN;

/// Starts the call that `opening` describes.
pub(super) fn open(
    broker: &Broker,
    transport: Transport,
    opening: &Request,
) -> Result<Link, Error> {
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
    let headers = Headers::from_iter([("content-type", "application/grpc")]);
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
