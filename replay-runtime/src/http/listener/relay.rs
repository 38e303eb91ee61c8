//! What both listeners do with a request once they know its URL.

use std::sync::Arc;

use futures_util::FutureExt;
use tokio::time::sleep;

use super::connection::Handled;
use super::pacing::{paced, pause_before};
use super::upstream::Upstream;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Request, shorten};
use crate::harness::no_broker;
use crate::http::body::Body;
use crate::http::call::wants_websocket;
use crate::http::incoming::{self, Incoming};
use crate::http::respond::FAULT;
use crate::http::{Reply, message};
use crate::protocol::http::headers::is_hop_by_hop;
use crate::protocol::http::reply::remove_hop_by_hop;

pub(super) type Observer = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Relay {
    broker: WeakBroker,
    upstream: Upstream,
    observer: Option<Observer>,
}

impl Relay {
    pub(super) fn new(broker: WeakBroker, upstream: Upstream, observer: Option<Observer>) -> Self {
        Self {
            broker,
            upstream,
            observer,
        }
    }

    pub(super) async fn pass(
        &self,
        request: http::Request<hyper::body::Incoming>,
        target: String,
        adapt: impl FnOnce(&mut Request),
    ) -> Handled {
        let Some(broker) = self.broker.upgrade() else {
            return Ok(incoming::refusal(
                request.headers(),
                &no_broker("this call"),
            ));
        };
        let upstream = self.upstream.clone();
        let mut incoming = Incoming::new(request.map(Body::wrap), target, |request| {
            upstream.send(request).boxed()
        });
        incoming.is_relayed = true;
        remove_connection_headers(&mut incoming.request);
        let call = incoming.request.clone();
        let reply = incoming.serve(broker.clone(), adapt).await?;
        self.log(&broker, &call, &reply);
        if let Some(pause) = reply
            .as_ref()
            .err()
            .and_then(|failure| pause_before(failure))
        {
            sleep(pause).await;
        }
        let mut response = reply?.map(|body| paced(body, broker.goes_live()));
        // A person may have written one, and hyper would frame the response by it.
        message::remove_headers(response.headers_mut(), is_hop_by_hop);
        Ok(response)
    }

    fn log(&self, broker: &Broker, call: &Request, reply: &Reply) {
        let line = || {
            let outcome = match reply {
                Ok(response) => match response
                    .headers()
                    .get(FAULT)
                    .map(|kind| kind.to_str().unwrap_or(""))
                {
                    Some(kind) => format!("500 ({kind})"),
                    None => response.status().as_str().to_owned(),
                },
                Err(failure) => format!(
                    "{} ({})",
                    failure.kind().as_str(),
                    broker.mask(failure.message())
                ),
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

pub(super) fn url_at(origin: &str, asked: &http::Uri) -> String {
    format!(
        "{origin}{}",
        asked.path_and_query().map_or("/", |path| path.as_str())
    )
}

fn remove_connection_headers(request: &mut Request) {
    // A request for a WebSocket must stay recognisable, to be refused.
    if !wants_websocket(request) {
        remove_hop_by_hop(&mut request.headers);
    }
    // The listener has answered it.
    request.headers.remove("expect");
}
