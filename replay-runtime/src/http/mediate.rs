//! One HTTP call's way through the broker. Every adapter ends here.

use std::time::SystemTime;

use futures_util::stream::{self, StreamExt, TryStreamExt};

use super::body::Body;
use super::inflow::Inflow;
use super::respond;
use crate::broker::{Answer, Broker, Route, Source, Ticket, play};
use crate::exchange::{Error, ErrorKind, Request, Response, TransportError, TransportErrorKind};
use crate::policy::headers::pinned_value;

/// A response, which may be a marked fault, or the failure that stood in its place.
pub(super) type Reply = Result<http::Response<Body>, TransportError>;

pub(super) enum Step {
    Done(Reply),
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
        return Step::Done(conclude(&broker, &request, Err(Error::new(ErrorKind::Uninspectable, report))));
    }
    let mut route = broker.route(&request);
    if let Ok(Route::Recorded(response)) = &mut route {
        unpin_date(&request, response);
    }
    match route {
        Err(error) => Step::Done(Ok(respond::fault(&error))),
        Ok(Route::Recorded(response)) if respond::is_plain(&response) => {
            Step::Done(conclude(&broker, &request, respond::plain(response)))
        }
        Ok(route) => Step::Later(Box::new(Call { broker, request, route })),
    }
}

/// AWS's SDKs correct their clock by `date`. Given the pinned one, they would retry refusals and misdate signatures.
fn unpin_date(request: &Request, response: &mut Response) {
    if !request.headers.text("x-amz-date").is_empty()
        && Some(response.headers.text("date")) == pinned_value("date", true)
    {
        response.headers.update("date", httpdate::fmt_http_date(SystemTime::now()));
    }
}

pub(super) fn wants_websocket(request: &Request) -> bool {
    request.headers.text("upgrade").eq_ignore_ascii_case("websocket")
}

impl Call {
    pub(super) fn relayed(mut self: Box<Self>, is_relayed: bool) -> Box<Self> {
        if let Route::Live(ticket) = &mut self.route {
            ticket.is_relayed = is_relayed;
        }
        self
    }

    /// `send` is the adapter's real transport.
    pub(super) async fn finish<F: Future<Output = Reply>>(
        self,
        send: impl FnOnce(&Request) -> Result<F, Error>,
    ) -> Reply {
        let Self { broker, request, route } = self;
        let response = match route {
            Route::Recorded(response) => respond::streamed(play(response, true)).await,
            Route::Live(ticket) => match send(&ticket.request) {
                Ok(sending) => follow(&broker, ticket, broker.nested().bind_future(sending).await).await,
                Err(error) => Err(error),
            },
        };
        conclude(&broker, &request, response)
    }
}

async fn follow(broker: &Broker, ticket: Box<Ticket>, reply: Reply) -> Result<http::Response<Body>, Error> {
    let mut inflow = match reply {
        Ok(response) => Inflow::new(response),
        Err(failure) => return respond::streamed(ticket.answer(stream::iter([Err(failure)]).boxed())).await,
    };
    inflow.read_ahead(&ticket.request).await;
    let has_ended = inflow.has_ended();
    if !has_ended && !inflow.is_events() {
        ticket.join_chunks();
    }
    let source = source(broker, &ticket.request, inflow.into_chunks(&ticket.request)?);
    let answer = ticket.answer(source);
    if has_ended { respond::prefetched(answer).await } else { respond::streamed(answer).await }
}

/// A fault in the midst of a body fails the test, and ends the body for the caller.
pub(super) fn source(broker: &Broker, request: &Request, chunks: Answer) -> Source {
    let (broker, request) = (broker.clone(), request.clone());
    let as_failure = move |error: Error| match error.transport() {
        Some(failure) => failure.clone(),
        None => TransportError::new(TransportErrorKind::Other, broker.fault_in(&request, &error).to_string()),
    };
    chunks.map_err(as_failure).boxed()
}

pub(super) fn conclude(broker: &Broker, request: &Request, response: Result<http::Response<Body>, Error>) -> Reply {
    response.or_else(|error| match (error.transport(), error.kind()) {
        (Some(failure), _) => Err(failure.clone()),
        (None, ErrorKind::Incomplete) => Err(TransportError::new(TransportErrorKind::Incomplete, error.to_string())),
        (None, _) if broker.has_noted(&error) => Ok(respond::fault(&error)),
        (None, _) => Ok(respond::fault(&broker.fault_in(request, &error))),
    })
}
