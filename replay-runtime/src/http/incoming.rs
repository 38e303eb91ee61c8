//! The way in for adapters that are handed an `http::Request` and have a transport that takes one.

use futures_util::future::BoxFuture;
use http::request::Parts;

use super::body::Body;
use super::call::{self, Step};
use super::{BoxError, Reply, grpc, message, respond};
use crate::broker::Broker;
use crate::exchange::{Error, Request};

pub(super) struct Incoming {
    /// The head as the broker sees it. Its body is filled in once it has been read.
    pub(super) request: Request,
    pub(super) body: Body,
    pub(super) transport: Transport,
    /// The response goes to a socket, which takes it whether or not the client reads.
    pub(super) is_relayed: bool,
}

/// The way to the real service, for one request.
pub(super) struct Transport {
    /// As the caller made it, with its extensions.
    head: Parts,
    send: Box<dyn FnOnce(http::Request<Body>) -> BoxFuture<'static, Reply> + Send>,
}

impl Incoming {
    pub(super) fn new(
        request: http::Request<Body>,
        target: String,
        send: impl FnOnce(http::Request<Body>) -> BoxFuture<'static, Reply> + Send + 'static,
    ) -> Self {
        let (head, body) = request.into_parts();
        let request = message::request(&head.method, target, &head.headers, bytes::Bytes::new());
        Self {
            request,
            body,
            transport: Transport {
                head,
                send: Box::new(send),
            },
            is_relayed: false,
        }
    }

    /// The outer error is that of the caller's own request body. Such a call is not made, and so not recorded.
    pub(super) async fn serve(
        mut self,
        broker: Broker,
        adapt: impl FnOnce(&mut Request),
    ) -> Result<Reply, BoxError> {
        if grpc::is_grpc(&self.transport.head.headers) {
            return grpc::serve(self, broker).await.map(Ok);
        }
        self.request.body = self.body.gather().await?;
        adapt(&mut self.request);
        Ok(self.serve_whole(broker).await)
    }

    /// For a `request` that has all of its body.
    pub(super) async fn serve_whole(self, broker: Broker) -> Reply {
        match call::begin(broker, self.request) {
            Step::Done(response) => Ok(response),
            Step::Later(mut call) => {
                call.set_relayed(self.is_relayed);
                call.finish(|request| {
                    self.transport
                        .send(request, Body::whole(request.body.clone()))
                })
                .await
            }
        }
    }
}

impl Transport {
    pub(super) fn send(
        self,
        request: &Request,
        body: Body,
    ) -> Result<BoxFuture<'static, Reply>, Error> {
        let Self { mut head, send } = self;
        head.uri = request
            .target
            .parse()
            .map_err(|_| message::invalid("the URL"))?;
        head.headers = message::outgoing_headers(request, &head.headers)?;
        Ok(send(http::Request::from_parts(head, body)))
    }
}

/// The answer to a call that reached no broker.
pub(super) fn refusal(request_headers: &http::HeaderMap, error: &Error) -> http::Response<Body> {
    let fault = respond::fault(error);
    if grpc::is_grpc(request_headers) {
        grpc::with_status(Ok(fault))
    } else {
        fault
    }
}
