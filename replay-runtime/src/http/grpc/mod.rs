//! gRPC, whose requests may be streams and whose failures are statuses.

mod conversation;
mod live_call;
mod status;
mod turns;

use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::{Either, select};
use futures_util::stream::{self, StreamExt};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use http_body::Frame;

pub(super) use self::status::with_status;
use super::BoxError;
use super::body::Body;
use super::incoming::Incoming;
use crate::broker::{Broker, Mode};
use crate::net::time::sleep;

/// A request that has not ended by now may be waiting for a reply.
const PATIENCE: Duration = Duration::from_millis(100);
/// The same where only recorded calls are allowed, for a request that was not recorded as waiting for one.
const REPLAY_PATIENCE: Duration = Duration::from_secs(5);

/// gRPC-Web is ordinary HTTP: its requests end before their answers begin, and its trailers are in the body.
pub(super) fn is_grpc(headers: &HeaderMap) -> bool {
    let subtype = headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.as_bytes().strip_prefix(b"application/grpc"));
    subtype.is_some_and(|rest| !rest.starts_with(b"-web"))
}

/// A request that ends promptly is one entry. Any other is a conversation, with an entry for each message.
pub(super) async fn serve(
    mut incoming: Incoming,
    broker: Broker,
) -> Result<http::Response<Body>, BoxError> {
    let was_conversation = broker.awaits(&turns::opening(&incoming.request));
    let may_be_new = matches!(broker.mode(), Mode::Record | Mode::Auto);
    let patience = if was_conversation || may_be_new {
        PATIENCE
    } else {
        REPLAY_PATIENCE
    };
    let mut sent = Vec::new();
    let has_ended = match select(
        pin!(incoming.body.read_into(&mut sent)),
        pin!(sleep(patience)),
    )
    .await
    {
        Either::Left((result, _)) => result.map(|()| true)?,
        Either::Right(_) => false,
    };
    let whole = incoming.request.clone().with_body(sent);
    if has_ended && (!was_conversation || broker.awaits(&whole)) {
        // A stream that a listener's client left is stored as waited for. As incomplete, it would replay with a status.
        return Ok(with_status(
            Incoming {
                request: whole,
                is_relayed: false,
                ..incoming
            }
            .serve_whole(broker)
            .await,
        ));
    }
    let frames = stream::iter([Ok(Frame::data(whole.body))]).chain(incoming.body.into_frames());
    Ok(with_status(
        conversation::hold(
            Incoming {
                body: Body::streamed(frames),
                ..incoming
            },
            broker,
        )
        .await,
    ))
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
