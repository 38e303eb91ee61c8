//! From a real service's reply to the broker, and on to the caller.

pub(super) mod failure;
mod response;

use futures_util::stream::{self, StreamExt};

pub(super) use self::response::LiveResponse;
use super::body::Body;
use super::{Reply, respond};
use crate::broker::{Broker, LiveCall};
use crate::exchange::Error;

/// How a response reaches its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    /// The caller polls the body itself.
    InProcess,
    /// Through a socket, which takes it whether or not the client reads.
    Relayed,
}

/// Answers `live_call` with `reply`, and gives what the caller may see of it.
pub(super) async fn follow(
    broker: &Broker,
    mut live_call: Box<LiveCall>,
    reply: Reply,
    delivery: Delivery,
) -> Result<http::Response<Body>, Error> {
    live_call.is_relayed = delivery == Delivery::Relayed;
    let mut response = match reply {
        Ok(response) => LiveResponse::new(response),
        Err(failure) => {
            return respond::streamed(live_call.answer(stream::iter([Err(failure)]).boxed())).await;
        }
    };
    response.read_ahead(&live_call.request).await;
    let has_ended = response.has_ended();
    if !has_ended && !response.is_events() {
        live_call.join_chunks();
    }
    let source = broker.source(
        &live_call.request,
        response.into_chunks(&live_call.request)?,
    );
    let answer = live_call.answer(source);
    if has_ended {
        respond::prefetched(answer).await
    } else {
        respond::streamed(answer).await
    }
}
