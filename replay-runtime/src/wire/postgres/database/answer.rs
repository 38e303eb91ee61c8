//! Whole responses, to the broker and from it.

use std::pin::pin;

use futures_util::future::{Either, select};
use futures_util::stream::{self, StreamExt};

use crate::broker::{Answer, LiveCall, Route};
use crate::exchange::{Error, Response};
use crate::wire::sql::starvation::Starvation;

/// The response for a route. `live` is what the real server has answered, if it was asked.
pub(super) async fn respond(route: Route, live: Option<Response>) -> Result<Response, Error> {
    let answer = match route {
        Route::Replay(playback) => playback.into_answer(),
        Route::Live(live_call) => hand_over(live_call.spaced(), live.unwrap_or_default()),
    };
    collect(answer).await
}

/// The same, but a replayed answer stops waiting for its turn if that starves a pool.
pub(super) async fn respond_in_turn(
    route: Route,
    live: Option<Response>,
    starvation: &Starvation,
) -> Result<Response, Error> {
    let recorded = match &route {
        Route::Replay(playback) if !playback.is_due() && playback.response().error.is_none() => {
            playback.response().clone()
        }
        _ => return respond(route, live).await,
    };
    match select(pin!(respond(route, live)), pin!(starvation.wait())).await {
        Either::Left((response, _)) => response,
        Either::Right(_) => Ok(recorded),
    }
}

pub(super) fn hand_over(live_call: Box<LiveCall>, mut response: Response) -> Answer {
    let failure = response.error.take();
    let chunks = response.into_chunks().into_iter().map(Ok);
    live_call.answer(stream::iter(chunks.chain(failure.map(Err))).boxed())
}

/// A failure of the way to the server is part of the response. Any other error is a fault.
pub(super) async fn collect(mut answer: Answer) -> Result<Response, Error> {
    let mut response = Response::new();
    while let Some(item) = answer.next().await {
        match item {
            Ok(chunk) => response.push(chunk),
            Err(error) => response.error = Some(error.transport().cloned().ok_or(error)?),
        }
    }
    Ok(response)
}
