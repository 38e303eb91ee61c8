//! The path of a call: past the guards, to the cassette or the real server, and back.
//!
//! A failure of the way to the server is part of a response. Any other error is a fault.

use futures_util::FutureExt;
use futures_util::stream::{self, BoxStream, StreamExt};

use crate::broker::{Answer, Broker, LiveCall, Mode, Route};
use crate::exchange::{Error, Request, Response, ResponseChunk, TransportError};

/// Proof that the guards have let a call through. A protocol asks for it before it sends one.
pub(crate) struct Admitted(());

/// For a call that is sent before it is routed, because its entry depends on its answer.
pub(super) fn admit(broker: &Broker, request: &Request) -> Result<Admitted, Error> {
    broker.admit(request).map(Admitted)
}

/// For a driver's housekeeping, which is never stored. It is refused only if it holds a secret.
pub(super) fn admit_unstored(broker: &Broker, request: &Request) -> Result<Admitted, Error> {
    broker.admit_secrets(request).map(Admitted)
}

/// The response that a route leads to. If the call goes live, `send` gets the request to send,
/// which under `verify` holds today's values.
pub(super) async fn follow(
    route: Route,
    send: impl AsyncFnOnce(Admitted, &Request) -> Result<Response, Error>,
) -> Result<Response, Error> {
    match route {
        Route::Replay(playback) => collect(playback.into_answer()).await,
        Route::Live(live_call) => {
            let response = with_failure(send(Admitted(()), &live_call.request).await)?;
            collect(hand_over(live_call.spaced(), response)).await
        }
    }
}

/// Follows a route with a response that is known without the server. It waits for no other call.
pub(super) fn follow_now(route: Route, known: Response) -> Result<Response, Error> {
    match route {
        Route::Replay(playback) => Ok(playback.into_response()),
        Route::Live(live_call) => {
            let stored = collect(hand_over(live_call, known.clone())).now_or_never();
            stored.unwrap_or(Ok(known))
        }
    }
}

/// Follows a route for what a server sends unasked, such as notifications.
pub(super) fn follow_stream(
    route: Route,
    live: BoxStream<'static, Result<ResponseChunk, TransportError>>,
) -> Answer {
    match route {
        Route::Replay(playback) => playback.into_answer(),
        Route::Live(live_call) => live_call.answer(live),
    }
}

/// While recording, stores something that replay looks up and no client asks for as such.
pub(super) fn store_once(broker: &Broker, request: &Request, known: Response) -> Result<(), Error> {
    if broker.mode() == Mode::Record {
        follow_now(broker.route_repeatable(request)?, known)?;
    }
    Ok(())
}

/// Makes a response of an error that is the server's.
pub(super) fn with_failure(outcome: Result<Response, Error>) -> Result<Response, Error> {
    outcome.or_else(|error| {
        let failure = error.transport().cloned().ok_or(error)?;
        Ok(Response::new().with_error(failure))
    })
}

pub(super) async fn collect(mut answer: Answer) -> Result<Response, Error> {
    let mut response = Response::new();
    while let Some(item) = answer.next().await {
        match item {
            Ok(chunk) => response.push(chunk),
            Err(error) => response.error = with_failure(Err(error))?.error,
        }
    }
    Ok(response)
}

fn hand_over(live_call: Box<LiveCall>, mut response: Response) -> Answer {
    let failure = response.error.take();
    let chunks = response.into_chunks().into_iter().map(Ok);
    live_call.answer(stream::iter(chunks.chain(failure.map(Err))).boxed())
}
