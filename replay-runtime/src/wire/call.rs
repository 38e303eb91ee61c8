//! The path of a call: past the guards, to the cassette or the real server, and back.
//!
//! A failure of the way to the server is part of a response. Any other error is a fault.

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, pending, select};
use futures_util::stream::{self, BoxStream, StreamExt};

use super::queue::Queue;
use crate::broker::replay::playback::Playback;
use crate::broker::{Answer, Broker, LiveCall, Mode, Route};
use crate::exchange::{Error, Request, Response, ResponseChunk, TransportError};
use crate::host::durations::{GIVE_UP, OUTLASTED};
use crate::host::timeout;
use crate::protocol::names::TOOK;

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
    queue: &Queue,
    send: impl AsyncFnOnce(Admitted, &Request) -> Result<Response, Error>,
) -> Result<Response, Error> {
    match route {
        Route::Replay(playback) => replay(playback, queue, pending()).await,
        // Boxed, so that a replayed call does not pay for the size of a live one's future.
        Route::Live(live_call) => Box::pin(go_live(live_call, queue, send)).await,
    }
}

async fn go_live(
    live_call: Box<LiveCall>,
    queue: &Queue,
    send: impl AsyncFnOnce(Admitted, &Request) -> Result<Response, Error>,
) -> Result<Response, Error> {
    let (ticket, was_alone) = (live_call.ticket.clone(), queue.is_empty());
    let mut response = with_failure(send(Admitted(()), &live_call.request).await)?;
    // A client that gives up on a call can't take it back. All that shows is its next one.
    let took = ticket.age();
    let is_racing = queue.shows_race(was_alone);
    live_call.note_queue(
        !queue.is_empty(),
        queue.pass_on_race(is_racing) || is_racing,
    );
    if was_alone && !queue.is_empty() && took >= OUTLASTED {
        response.headers.append(TOOK, took.as_millis().to_string());
    }
    if !queue.is_empty() {
        return collect(hand_over(live_call, response)).await;
    }
    let response = collect(hand_over(live_call.spaced(), response)).await;
    // While it was held, the test has reacted to the answers before it. A pipeline would not have.
    if !queue.is_empty() {
        queue.pass_on_race(true);
    }
    response
}

/// The recorded response, in its turn. It is hurried once `starved` completes, or once its client
/// has sent more: the calls that it waits for may be queued behind it.
pub(super) async fn replay(
    playback: Playback,
    queue: &Queue,
    starved: impl Future<Output = ()>,
) -> Result<Response, Error> {
    if let Ok(millis) = playback.response().headers.text(TOOK).parse() {
        timeout(Duration::from_millis(millis).min(GIVE_UP), queue.filled()).await;
    }
    if playback.is_due() && playback.response().error.is_none() {
        return Ok(playback.into_response());
    }
    let Some(ticket) = playback.ticket() else {
        return collect(playback.into_answer()).await;
    };
    let was_alone = queue.is_empty();
    let urge = async {
        let starved = async {
            starved.await;
            ticket.hurry();
            pending::<()>().await;
        };
        select(pin!(queue.filled()), pin!(starved)).await;
        if queue.shows_race(was_alone) {
            ticket.excuse();
        }
        ticket.hurry();
        pending().await
    };
    match select(pin!(urge), pin!(collect(playback.into_answer()))).await {
        Either::Left((response, _)) | Either::Right((response, _)) => response,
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

async fn collect(mut answer: Answer) -> Result<Response, Error> {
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
