//! From a real service's reply to the broker, and on to the caller.

mod extent;
pub(super) mod failure;
#[cfg(feature = "_listener")]
mod relayed;
mod response;

use std::time::Duration;

use futures_util::stream::{self, StreamExt};

use self::extent::Extent;
pub(super) use self::response::LiveResponse;
use super::body::Body;
use super::{Reply, respond};
use crate::broker::{Broker, LiveCall};
use crate::exchange::Error;
use crate::host::durations::SAME_POINT;

/// How a response reaches its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    /// The caller polls the body itself.
    #[cfg_attr(not(any(feature = "middleware", feature = "tower")), allow(dead_code))]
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
    let previous = live_call.take_previous().map(Extent::of);
    let left_at = previous.filter(|previous| previous.was_left());
    // Whether the body ends in time is chance, so it must not decide against the old cassette.
    if left_at.is_none() {
        response.read_ahead(&live_call.request).await;
    }
    let has_ended = response.has_ended();
    if !has_ended && !response.is_events() {
        live_call.join_chunks();
    }
    let mut chunks = response.into_chunks(&live_call.request)?;
    if let Some(extent) = left_at {
        let pause = match delivery {
            Delivery::InProcess => Duration::ZERO,
            Delivery::Relayed => SAME_POINT,
        };
        chunks = extent.pause_at_end(chunks, pause);
    }
    let source = broker.source(&live_call.request, chunks);
    if has_ended {
        return respond::prefetched(live_call.answer(source)).await;
    }
    #[cfg(feature = "_listener")]
    if delivery == Delivery::Relayed {
        let answer = relayed::RelayedAnswer::new(broker, live_call, source, previous);
        return respond::streamed(answer.boxed()).await;
    }
    respond::streamed(live_call.answer(source)).await
}
