//! One HTTP call's way through the broker. Every adapter ends here.

use std::time::SystemTime;

use http::header::DATE;

use super::body::Body;
use super::{Reply, live, respond};
use crate::broker::{Broker, Route};
use crate::exchange::{Error, ErrorKind, Request, TransportError, TransportErrorKind};
use crate::net::time::WallClock;
use crate::protocol::names::PINNED_DATE;

pub(super) enum Step {
    Done(http::Response<Body>),
    Later(Box<Call>),
}

/// A call that has something to wait for.
pub(super) struct Call {
    broker: Broker,
    request: Request,
    route: Route,
}

/// Most replayed calls are done at once, and so need no future.
pub(super) fn begin(broker: Broker, request: Request) -> Step {
    if wants_websocket(&request) {
        let report = "a WebSocket can't be recorded over HTTP. Record its messages with a `Client` or `#[replayable]`.";
        return Step::Done(fault(
            &broker,
            &request,
            &Error::new(ErrorKind::Uninspectable, report),
        ));
    }
    let route = broker.route(&request);
    Step::Done(match route {
        Err(error) => respond::fault(&error),
        Ok(Route::Replay(playback))
            if playback.is_due() && respond::is_plain(playback.response()) =>
        {
            match respond::plain(playback.into_response()) {
                Ok(mut response) => {
                    unpin_date(&request, &mut response);
                    response
                }
                Err(error) => fault(&broker, &request, &error),
            }
        }
        Ok(route) => {
            return Step::Later(Box::new(Call {
                broker,
                request,
                route,
            }));
        }
    })
}

pub(super) fn wants_websocket(request: &Request) -> bool {
    request
        .headers
        .text("upgrade")
        .eq_ignore_ascii_case("websocket")
}

impl Call {
    pub(super) fn set_relayed(&mut self, is_relayed: bool) {
        if let Route::Live(live_call) = &mut self.route {
            live_call.is_relayed = is_relayed;
        }
    }

    /// `send` is the adapter's real transport.
    pub(super) async fn finish<F: Future<Output = Reply>>(
        self,
        send: impl FnOnce(&Request) -> Result<F, Error>,
    ) -> Reply {
        let Self {
            broker,
            request,
            route,
        } = self;
        let response = match route {
            Route::Replay(playback) => respond::streamed(playback.into_answer(&WallClock)).await,
            Route::Live(live_call) => match send(&live_call.request) {
                Ok(sending) => {
                    live::follow(
                        &broker,
                        live_call,
                        broker.nested().bind_future(sending).await,
                    )
                    .await
                }
                Err(error) => Err(error),
            },
        };
        conclude(&broker, &request, response)
    }
}

/// Tells the service's failures, which the caller gets as errors, from faults, which fail the test.
pub(super) fn conclude(
    broker: &Broker,
    request: &Request,
    response: Result<http::Response<Body>, Error>,
) -> Reply {
    match response {
        Ok(mut response) => {
            unpin_date(request, &mut response);
            Ok(response)
        }
        Err(error) => match (error.transport(), error.kind()) {
            (Some(failure), _) => Err(failure.clone()),
            (_, ErrorKind::Incomplete) => Err(TransportError::new(
                TransportErrorKind::Incomplete,
                error.to_string(),
            )),
            _ => Ok(fault(broker, request, &error)),
        },
    }
}

fn fault(broker: &Broker, request: &Request, error: &Error) -> http::Response<Body> {
    if broker.has_noted(error) {
        respond::fault(error)
    } else {
        respond::fault(&broker.fault_in(request, error))
    }
}

/// AWS's SDKs correct their clock by `date`. Given the pinned one, they would retry refusals and misdate signatures.
fn unpin_date(request: &Request, response: &mut http::Response<Body>) {
    if !request.headers.text("x-amz-date").is_empty()
        && let Some(date) = response.headers_mut().get_mut(DATE)
        && date.to_str().ok() == Some(PINNED_DATE)
        && let Ok(now) = httpdate::fmt_http_date(SystemTime::now()).try_into()
    {
        *date = now;
    }
}
