//! The way to the real service, for adapters whose client takes an `http::Request`.

use futures_util::future::BoxFuture;
use http::request::Parts;

use super::body::Body;
use super::{Reply, message};
use crate::exchange::{Error, Request};

/// Sends one request.
pub(super) struct Transport {
    /// As the caller made it, with its extensions.
    head: Parts,
    send: Box<dyn FnOnce(http::Request<Body>) -> BoxFuture<'static, Reply> + Send>,
}

impl Transport {
    pub(super) fn new(
        head: Parts,
        send: impl FnOnce(http::Request<Body>) -> BoxFuture<'static, Reply> + Send + 'static,
    ) -> Self {
        Self {
            head,
            send: Box::new(send),
        }
    }

    /// The request's head as the caller made it.
    #[cfg(feature = "websocket")]
    pub(super) fn head(&self) -> &Parts {
        &self.head
    }

    /// The headers as the caller gave them.
    pub(super) fn headers(&self) -> &http::HeaderMap {
        &self.head.headers
    }

    /// Sends `body` with the URL and the headers of `request`, which the broker may have changed.
    pub(super) fn send(
        self,
        request: &Request,
        body: Body,
    ) -> Result<BoxFuture<'static, Reply>, Error> {
        let Self { mut head, send } = self;
        head.uri = message::parse_target(request)?;
        head.headers = message::outgoing_headers(request, &head.headers)?;
        Ok(send(http::Request::from_parts(head, body)))
    }
}
