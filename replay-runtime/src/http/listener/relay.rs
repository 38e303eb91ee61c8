//! What both listeners do with a request once they know its URL.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use http_body::Body as _;

use super::connection::Handled;
use super::upstream::Upstream;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, ErrorKind, Request, TransportErrorKind, shorten};
use crate::harness::no_broker;
use crate::host::durations::{FLUSH, LINGER, LOOKAHEAD, SILENCE};
use crate::host::listener_time::{sleep, timeout};
use crate::http::body::Body;
use crate::http::call::{Delivery, wants_websocket};
use crate::http::live::failure::transport_error;
use crate::http::received::ReceivedCall;
use crate::http::respond::FAULT;
#[cfg(feature = "websocket")]
use crate::http::websocket;
use crate::http::{BoxError, Reply, dispatch, message};
use crate::net::Observer;
use crate::protocol::http::headers::is_hop_by_hop;
use crate::protocol::http::reply::remove_hop_by_hop;

/// Passes a listener's requests to its broker, and the replies back.
#[derive(Clone)]
pub(crate) struct Relay {
    broker: WeakBroker,
    upstream: Upstream,
    observer: Option<Observer>,
}

impl Relay {
    pub(crate) fn new(broker: WeakBroker, upstream: Upstream, observer: Option<Observer>) -> Self {
        Self {
            broker,
            upstream,
            observer,
        }
    }

    pub(crate) async fn pass(
        &self,
        request: http::Request<hyper::body::Incoming>,
        target: String,
        adapt: impl FnOnce(&mut Request),
    ) -> Handled {
        let Some(broker) = self.broker.upgrade() else {
            return Ok(dispatch::refusal(
                request.headers(),
                &no_broker("this call"),
            ));
        };
        let upstream = self.upstream.clone();
        let send = move |request| upstream.clone().send(request).boxed();
        let request = request.map(Body::wrap);
        let mut received = ReceivedCall::new(request, target, Delivery::Relayed, send);
        remove_connection_headers(&mut received.request);
        let call = received.request.clone();
        let reply = self.serve(received, broker.clone(), adapt).await?;
        self.log(&broker, &call, &reply);
        if let Err(failure) = &reply
            && let Some(pause) = pause_before(failure)
        {
            match failure.is_injected {
                true => broker.keep_silent(sleep).await,
                false => sleep(pause).await,
            }
        }
        let mut response = reply?.map(|body| paced(body, broker.goes_live()));
        if response.status() != http::StatusCode::SWITCHING_PROTOCOLS {
            // A person may have written one, and hyper would frame the response by it.
            message::remove_headers(response.headers_mut(), is_hop_by_hop);
        }
        Ok(response)
    }

    async fn serve(
        &self,
        received: ReceivedCall,
        broker: Broker,
        adapt: impl FnOnce(&mut Request),
    ) -> Result<Reply, BoxError> {
        #[cfg(feature = "websocket")]
        if let Some(upgrade) = websocket::upgrade_of(&received.transport.head) {
            let relay = self.clone();
            let tell = move |line: &str| relay.tell(line);
            return Ok(websocket::serve(received, broker, adapt, upgrade, tell).await);
        }
        dispatch::serve(received, broker, adapt).await
    }

    #[cfg(feature = "proxy")]
    pub(super) fn goes_live(&self) -> bool {
        self.broker
            .upgrade()
            .is_some_and(|broker| broker.goes_live())
    }

    #[cfg(feature = "proxy")]
    pub(super) fn is_quiet_for(&self, duration: Duration) -> bool {
        let broker = self.broker.upgrade();
        broker.is_none_or(|broker| broker.quiet_for() >= duration)
    }

    fn log(&self, broker: &Broker, call: &Request, reply: &Reply) {
        // Of a failure, the client learns only that its connection closed.
        if self.observer.is_none() && reply.is_ok() {
            return;
        }
        let outcome = match reply {
            Ok(response) => match response.headers().get(FAULT) {
                Some(kind) => format!("500 ({})", kind.to_str().unwrap_or("")),
                None => response.status().as_str().to_owned(),
            },
            Err(failure) => {
                let message = broker.mask(failure.message());
                format!("{} ({message})", failure.kind().as_str())
            }
        };
        let outcome = shorten(&outcome, 400);
        self.tell(&format!("{} -> {outcome}", broker.title(call)));
    }

    /// With no observer, the line is part of the test's captured output.
    pub(super) fn tell(&self, line: &str) {
        match &self.observer {
            Some(observer) => observer(line),
            None => eprintln!("{line}"),
        }
    }
}

pub(crate) fn url_at(origin: &str, asked: &http::Uri) -> String {
    format!(
        "{origin}{}",
        asked.path_and_query().map_or("/", |path| path.as_str())
    )
}

fn remove_connection_headers(request: &mut Request) {
    // A request for a WebSocket must stay recognisable, to be refused.
    if !wants_websocket(request) {
        remove_hop_by_hop(&mut request.headers);
        // It belongs to an upgrade to HTTP/2, which is declined.
        request.headers.remove("http2-settings");
    }
    // The listener has answered it.
    request.headers.remove("expect");
}

/// Times each part of a body for a client that can tell only what a socket shows.
pub(super) fn paced(body: Body, is_live: bool) -> Body {
    if body.as_whole().is_some() {
        return body;
    }
    let length = body.size_hint().exact();
    let frames = stream::unfold(
        Box::pin(body.into_frames().peekable()),
        move |mut frames| async move {
            let item = frames.next().await?;
            match &item {
                Ok(_) if is_live => drop(timeout(LOOKAHEAD, frames.as_mut().peek()).await),
                Ok(_) => {}
                Err(error) => sleep(pause_before(&**error).unwrap_or(FLUSH)).await,
            }
            Some((item, frames))
        },
    );
    Body::streamed(frames).with_length(length)
}

/// How long the connection stays open before this error closes it, if the client should leave
/// first.
fn pause_before(error: &(dyn std::error::Error + 'static)) -> Option<Duration> {
    if error.downcast_ref().map(Error::kind) == Some(ErrorKind::Incomplete) {
        return Some(LINGER);
    }
    let failure = transport_error(error)?;
    (failure.kind() == TransportErrorKind::TimedOut).then_some(SILENCE)
}
