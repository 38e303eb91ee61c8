//! Serving a received call as gRPC or as ordinary HTTP.

use super::body::Body;
use super::received::ReceivedCall;
use super::{BoxError, Reply, grpc, respond};
use crate::broker::Broker;
use crate::exchange::{Error, Request};

/// `adapt` may change an ordinary request, once it is whole.
///
/// The outer error is that of the caller's own request body. Such a call is not made, and so is
/// not recorded.
pub(super) async fn serve(
    mut received: ReceivedCall,
    broker: Broker,
    adapt: impl FnOnce(&mut Request),
) -> Result<Reply, BoxError> {
    if grpc::is_grpc(&received.transport.head.headers) {
        return grpc::serve(received, broker).await.map(Ok);
    }
    received.request.body = received.body.gather().await?;
    adapt(&mut received.request);
    Ok(received.serve_whole(broker).await)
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
