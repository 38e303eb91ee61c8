//! One HTTP call's way through the broker. Every adapter ends here.

use http::header::DATE;

use super::body::Body;
pub(super) use super::live::Delivery;
use super::{Reply, live, respond};
use crate::broker::{Broker, CandidateServers, Route};
use crate::exchange::{Error, ErrorKind, Request, TransportError, TransportErrorKind};
use crate::host::tasks::task_number;
use crate::host::time_of_day;
use crate::protocol::names::PINNED_DATE;
use crate::values::origins::{loopback_port, may_have_port};

/// How far a call has come without waiting.
pub(super) enum CallState {
    Answered(http::Response<Body>),
    Pending(Box<PendingCall>),
}

/// A call that has something to wait for.
pub(super) struct PendingCall {
    broker: Broker,
    request: Request,
    awaited: Awaited,
}

/// What a pending call waits for.
enum Awaited {
    /// The calls that tell which recorded server it is for. It has no route yet.
    Server(CandidateServers),
    Answer(Route),
}

/// Most replayed calls are answered at once, and so need no future.
pub(super) fn begin(broker: Broker, request: Request) -> CallState {
    if wants_websocket(&request) {
        let report = "a WebSocket is recorded only with the feature `websocket`, through \
                      `http::client()`, `Server`, `Proxy` or `intercept`, and with a whole \
                      HTTP/1.1 handshake of version 13.";
        let error = Error::new(ErrorKind::Uninspectable, report);
        return CallState::Answered(fault(&broker, &request, &error));
    }
    if let Some(servers) = candidate_servers(&broker, &request) {
        return pending(broker, request, Awaited::Server(servers));
    }
    let response = match broker.route(&request) {
        Err(error) => respond::fault(&error),
        Ok(Route::Replay(playback))
            if playback.is_due() && respond::is_plain(playback.response()) =>
        {
            match respond::plain(playback.into_response()) {
                Ok(response) => with_date(&request, response),
                Err(error) => fault(&broker, &request, &error),
            }
        }
        Ok(route) => return pending(broker, request, Awaited::Answer(route)),
    };
    CallState::Answered(response)
}

fn pending(broker: Broker, request: Request, awaited: Awaited) -> CallState {
    CallState::Pending(Box::new(PendingCall {
        broker,
        request,
        awaited,
    }))
}

fn candidate_servers(broker: &Broker, request: &Request) -> Option<CandidateServers> {
    if !may_have_port(request) {
        return None;
    }
    let host = request.target_parts().host;
    loopback_port(host)?;
    broker.see_host(host, task_number());
    broker.candidate_servers(request)
}

pub(super) fn wants_websocket(request: &Request) -> bool {
    request
        .headers
        .text("upgrade")
        .eq_ignore_ascii_case("websocket")
}

impl PendingCall {
    /// `send` is the adapter's real transport.
    pub(super) async fn finish<F: Future<Output = Reply>>(
        self,
        delivery: Delivery,
        send: impl FnOnce(&Request) -> Result<F, Error>,
    ) -> Reply {
        let broker = &self.broker;
        let route = match self.awaited {
            Awaited::Answer(route) => route,
            Awaited::Server(candidates) => {
                broker.wait_for(candidates).await;
                match broker.route(&self.request) {
                    Ok(route) => route,
                    Err(error) => return Ok(respond::fault(&error)),
                }
            }
        };
        let response = match route {
            Route::Replay(playback) => respond::streamed(playback.into_answer()).await,
            Route::Live(live_call) => match send(&live_call.request) {
                // The application under test may be behind it, and its calls are the test's own.
                Ok(sending) if live_call.passes_through() => return sending.await,
                Ok(sending) => {
                    let live_call = live_call.spaced();
                    let reply = broker.nested().bind_future(sending).await;
                    live::follow(broker, live_call, reply, delivery).await
                }
                Err(error) => Err(error),
            },
        };
        conclude(broker, &self.request, response)
    }
}

/// Tells the service's failures, which the caller gets as errors, from faults, which fail the test.
pub(super) fn conclude(
    broker: &Broker,
    request: &Request,
    response: Result<http::Response<Body>, Error>,
) -> Reply {
    let error = match response {
        Ok(response) => return Ok(with_date(request, response)),
        Err(error) => error,
    };
    if let Some(failure) = error.transport() {
        return Err(failure.clone());
    }
    if error.kind() == ErrorKind::Incomplete {
        let kind = TransportErrorKind::Incomplete;
        return Err(TransportError::new(kind, error.to_string()));
    }
    Ok(fault(broker, request, &error))
}

fn fault(broker: &Broker, request: &Request, error: &Error) -> http::Response<Body> {
    respond::fault(&broker.fault_in(request, error))
}

/// Gives the present time, in place of the pinned one, to a caller that sets its clock by `date`.
fn with_date(request: &Request, mut response: http::Response<Body>) -> http::Response<Body> {
    if request.rules().sets_clock_by_date(request)
        && let Some(date) = response.headers_mut().get_mut(DATE)
        && date.to_str().ok() == Some(PINNED_DATE)
        && let Ok(now) = httpdate::fmt_http_date(time_of_day()).try_into()
    {
        *date = now;
    }
    response
}
