//! The way in for adapters that are handed an `http::Request` and have a transport that takes one.

use futures_util::future::BoxFuture;
use http::request::Parts;

use super::body::Body;
use super::mediate::{self, Reply, Step};
use super::{BoxError, grpc, message};
use crate::broker::Broker;
use crate::exchange::{Error, Request};

pub(super) type Transport = Box<dyn FnOnce(http::Request<Body>) -> BoxFuture<'static, Reply> + Send>;

pub(super) struct Incoming {
    pub(super) head: Parts,
    /// The head as the broker sees it, with no body yet.
    pub(super) request: Request,
    pub(super) body: Body,
    pub(super) transport: Transport,
    pub(super) is_relayed: bool,
}

impl Incoming {
    pub(super) fn new(request: http::Request<Body>, target: String, transport: Transport) -> Self {
        let (head, body) = request.into_parts();
        let request = message::request(&head.method, target, &head.headers, bytes::Bytes::new());
        Self { head, request, body, transport, is_relayed: false }
    }

    /// The outer error is that of the caller's own request body. Such a call is not made, and so not recorded.
    pub(super) async fn serve(self, broker: Broker, adapt: impl FnOnce(&mut Request)) -> Result<Reply, BoxError> {
        if grpc::is_grpc(&self.request.headers) {
            return grpc::serve(self, broker).await.map(Ok);
        }
        let Self { head, mut request, body, transport, is_relayed } = self;
        request.body = body.gather().await?;
        adapt(&mut request);
        Ok(Self { head, request, body: Body::default(), transport, is_relayed }.serve_whole(broker).await)
    }

    /// For a `request` that has all of its body.
    pub(super) async fn serve_whole(self, broker: Broker) -> Reply {
        let Self { head, request, transport, is_relayed, .. } = self;
        match mediate::begin(broker, request) {
            Step::Done(reply) => reply,
            Step::Later(call) => {
                let send =
                    |request: &Request| outgoing(head, request, Body::whole(request.body.clone())).map(transport);
                call.relayed(is_relayed).finish(send).await
            }
        }
    }
}

pub(super) fn outgoing(mut head: Parts, request: &Request, body: Body) -> Result<http::Request<Body>, Error> {
    head.uri = request.target.parse().map_err(|_| message::invalid("the URL"))?;
    head.headers = message::outgoing_headers(request)?;
    Ok(http::Request::from_parts(head, body))
}

/// The answer to a call that reached no broker.
pub(super) fn refusal(request_headers: &http::HeaderMap, error: &Error) -> http::Response<Body> {
    let fault = super::respond::fault(error);
    if grpc::is_grpc(&message::from_map(request_headers)) { grpc::with_status(Ok(fault)) } else { fault }
}
