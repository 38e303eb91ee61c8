//! What both listeners do with a request once they know its URL.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use tokio::time::{sleep, timeout};

use super::thread::Handled;
use super::upstream::Upstream;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, ErrorKind, Request, shorten};
use crate::harness::no_broker;
use crate::http::body::Body;
use crate::http::mediate::{Reply, wants_websocket};
use crate::http::respond::{self, FAULT};
use crate::http::serve::Incoming;
use crate::policy::reply::remove_hop_by_hop;

/// How long a live event is held to see whether the stream ends with it. A client may leave once it has its last
/// event, and the end would then be recorded only sometimes.
const LOOKAHEAD: Duration = Duration::from_millis(20);
/// How long an incomplete stream stays open after its last event. A relay can't tell a client that had left from one
/// that was still waiting, and that one must be able to give up again.
const LINGER: Duration = Duration::from_secs(2);

pub(super) type Observer = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Relay {
    broker: WeakBroker,
    upstream: Upstream,
    observer: Option<Observer>,
}

impl Relay {
    pub(super) fn new(broker: WeakBroker, upstream: Upstream, observer: Option<Observer>) -> Self {
        Self { broker, upstream, observer }
    }

    pub(super) async fn pass(
        &self,
        request: http::Request<hyper::body::Incoming>,
        target: String,
        adapt: impl FnOnce(&mut Request),
    ) -> Handled {
        let Some(broker) = self.broker.upgrade() else { return Ok(respond::fault(&no_broker("this call"))) };
        let upstream = self.upstream.clone();
        let mut incoming =
            Incoming::new(request.map(Body::wrap), target, Box::new(|request| upstream.send(request).boxed()));
        incoming.is_relayed = true;
        remove_connection_headers(&mut incoming.request);
        let call = incoming.request.clone();
        let reply = incoming.serve(broker.clone(), adapt).await?;
        self.log(&broker, &call, &reply);
        Ok(reply?.map(|body| paced(body, broker.goes_live())))
    }

    fn log(&self, broker: &Broker, call: &Request, reply: &Reply) {
        let line = || {
            let outcome = match reply {
                Ok(response) => match response.headers().get(FAULT).map(|kind| kind.to_str().unwrap_or("")) {
                    Some(kind) => format!("500 ({kind})"),
                    None => response.status().as_str().to_owned(),
                },
                Err(failure) => format!("{} ({})", failure.kind().as_str(), broker.mask(failure.message())),
            };
            format!("{} -> {}", broker.title(call), shorten(&outcome, 400))
        };
        // Of a failure, the client learns only that its connection closed.
        if self.observer.is_some() || reply.is_err() {
            self.tell(&line());
        }
    }

    /// With no observer, the line is part of the test's captured output.
    pub(super) fn tell(&self, line: &str) {
        match &self.observer {
            Some(observer) => observer(line),
            None => eprintln!("{line}"),
        }
    }
}

fn remove_connection_headers(request: &mut Request) {
    // A request for a WebSocket must stay recognisable, to be refused.
    if !wants_websocket(request) {
        remove_hop_by_hop(&mut request.headers);
    }
    // The listener has answered it.
    request.headers.remove("expect");
}

fn paced(body: Body, is_live: bool) -> Body {
    if body.as_whole().is_some() {
        return body;
    }
    let length = http_body::Body::size_hint(&body).exact();
    let frames = stream::unfold(Box::pin(body.into_frames().peekable()), move |mut frames| async move {
        let item = frames.next().await?;
        match &item {
            Ok(_) if is_live => drop(timeout(LOOKAHEAD, frames.as_mut().peek()).await),
            Ok(_) => {}
            Err(error) if error.downcast_ref().map(Error::kind) == Some(ErrorKind::Incomplete) => sleep(LINGER).await,
            // hyper drops what it has not written when a body fails.
            Err(_) => sleep(LOOKAHEAD).await,
        }
        Some((item, frames))
    });
    Body::streamed(frames).with_length(length)
}
