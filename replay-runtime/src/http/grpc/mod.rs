//! gRPC, whose requests may be streams and whose failures are statuses.

mod conversation;
mod descriptors;
mod reflection;
mod status;

use futures_util::stream::{self, StreamExt};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use http_body::Frame;

pub(super) use self::status::with_status;
use super::BoxError;
use super::body::Body;
use super::received::ReceivedCall;
use crate::broker::{Broker, Mode};
use crate::host::{durations, timeout};
use crate::syntax::protobuf::NAMES_HEADER;

/// gRPC-Web is ordinary HTTP: its requests end before their answers begin, and its trailers are in
/// the body.
pub(super) fn is_grpc(headers: &HeaderMap) -> bool {
    let subtype = headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.as_bytes().strip_prefix(b"application/grpc"));
    subtype.is_some_and(|rest| !rest.starts_with(b"-web"))
}

/// A request that ends promptly is one entry. Any other is a conversation, with an entry for each
/// message.
pub(super) async fn serve(
    mut received: ReceivedCall,
    broker: Broker,
) -> Result<http::Response<Body>, BoxError> {
    if let Some(names) = broker.recorded_names(&received.request) {
        received.request.headers.append(NAMES_HEADER, names);
    }
    if broker.goes_live() {
        reflection::add_to(&mut received.transport, &broker, &received.request);
    }
    let was_conversation = broker
        .peek(&conversation::opening(&received.request))
        .is_some();
    let may_be_new = matches!(broker.mode(), Mode::Record | Mode::Auto | Mode::Live);
    let patience = if was_conversation || may_be_new {
        durations::GRPC_REQUEST
    } else {
        durations::GRPC_RECORDED_REQUEST
    };
    let mut sent = Vec::new();
    let ending = timeout(patience, received.body.read_into(&mut sent)).await;
    let has_ended = ending.transpose()?.is_some();
    let whole = received.request.clone().with_body(sent);
    let reply = if has_ended && (!was_conversation || broker.peek(&whole).is_some()) {
        received.request = whole;
        received.serve_whole(broker).await
    } else {
        let unread = received.body.into_frames();
        received.body = Body::streamed(stream::iter([Ok(Frame::data(whole.body))]).chain(unread));
        conversation::serve(received, broker).await
    };
    let mut response = with_status(reply);
    response.headers_mut().remove(NAMES_HEADER);
    Ok(response)
}
