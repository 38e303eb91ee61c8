//! A call that an adapter was handed as an `http::Request`.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::request::Parts;

use super::body::Body;
use super::call::{self, CallState, Delivery};
use super::{Reply, message};
use crate::broker::Broker;
use crate::exchange::{Error, Request};
use crate::host::lock;
use crate::syntax::protobuf::NAMES_HEADER;

/// A call whose body has not been read yet, and the way to make it live.
pub(super) struct ReceivedCall {
    /// The head as the broker sees it. Its body is filled in once it has been read.
    pub(super) request: Request,
    pub(super) body: Body,
    pub(super) transport: Transport,
    pub(super) delivery: Delivery,
}

impl ReceivedCall {
    pub(super) fn new(
        request: http::Request<Body>,
        target: String,
        delivery: Delivery,
        send: impl FnMut(http::Request<Body>) -> BoxFuture<'static, Reply> + Send + 'static,
    ) -> Self {
        let (head, body) = request.into_parts();
        Self {
            request: message::request(&head.method, target, &head.headers, Bytes::new()),
            body,
            transport: Transport {
                head,
                sender: Sender::new(send),
            },
            delivery,
        }
    }

    /// For a `request` that has all of its body.
    pub(super) async fn serve_whole(self, broker: Broker) -> Reply {
        let send = |request: &Request| {
            let body = Body::whole(request.body.clone());
            self.transport.send(request, body)
        };
        match call::begin(broker, self.request) {
            CallState::Answered(response) => Ok(response),
            CallState::Pending(call) => call.finish(self.delivery, send).await,
        }
    }
}

/// The adapter's way to send one request to the real service.
pub(super) struct Transport {
    /// As the caller made it, with its extensions.
    pub(super) head: Parts,
    pub(super) sender: Sender,
}

/// Sends requests to the real service.
#[derive(Clone)]
pub(super) struct Sender(Arc<Mutex<Box<SendFn>>>);

type SendFn = dyn FnMut(http::Request<Body>) -> BoxFuture<'static, Reply> + Send;

impl Sender {
    pub(super) fn new(
        send: impl FnMut(http::Request<Body>) -> BoxFuture<'static, Reply> + Send + 'static,
    ) -> Self {
        Self(Arc::new(Mutex::new(Box::new(send))))
    }

    pub(super) fn send(&self, request: http::Request<Body>) -> BoxFuture<'static, Reply> {
        lock(&self.0)(request)
    }
}

impl Transport {
    /// Sends `body` with the URL and the headers of `request`, which the broker may have changed.
    pub(super) fn send(
        self,
        request: &Request,
        body: Body,
    ) -> Result<BoxFuture<'static, Reply>, Error> {
        let Self { mut head, sender } = self;
        head.uri = message::parse_target(request)?;
        head.headers = message::outgoing_headers(request, &head.headers)?;
        head.headers.remove(NAMES_HEADER);
        Ok(sender.send(http::Request::from_parts(head, body)))
    }
}
