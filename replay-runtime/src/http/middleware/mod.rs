//! The adapter for reqwest-middleware.

mod errors;

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt};
use http::Extensions;
use hyper::ext::ReasonPhrase;
use reqwest_middleware::reqwest::{self, ResponseBuilderExt, Url};
use reqwest_middleware::{Next, Result};

use super::body::Body;
use super::call::{self, CallState, Delivery, PendingCall};
use super::live_mark;
use super::message::{self, FinalUrl};
use super::{Reply, respond};
use crate::broker::Broker;
use crate::exchange::Request;
use crate::harness::{Binding, Destination};
use crate::protocol::http::headers::FINAL_URL;

/// Records and replays the calls of a reqwest-middleware client. It is the fastest adapter.
///
/// ```
/// # use reqwest_middleware::reqwest;
/// # fn build(client: reqwest::Client) {
/// let client = reqwest_middleware::ClientBuilder::new(client)
///     .with(replay_runtime::http::Middleware::new())
///     .build();
/// # }
/// ```
///
/// Add it last. It sits above reqwest's redirects, cookie store and default headers, so it records
/// the first request and the final response.
#[derive(Clone, Debug, Default)]
pub struct Middleware {
    binding: Binding,
}

impl Middleware {
    /// A middleware that sends each call to the current test's broker.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore, Mode, http::Middleware};
    /// # use reqwest_middleware::{ClientBuilder, reqwest};
    /// # fn build(client: reqwest::Client, broker: Broker) {
    /// let client = ClientBuilder::new(client).with(Middleware::new()).build();
    /// # }
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends every call to this broker, whichever is current.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore, Mode, http::Middleware};
    /// # use reqwest_middleware::{ClientBuilder, reqwest};
    /// # fn build(client: reqwest::Client, broker: Broker) {
    /// let client = ClientBuilder::new(client).with(Middleware::new().with_broker(broker)).build();
    /// # }
    /// ```
    #[must_use]
    pub fn with_broker(mut self, broker: Broker) -> Self {
        self.binding.given = Some(broker);
        self
    }

    /// Lets calls go to the real service, unrecorded, as long as no test has built or used this
    /// middleware.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore, Mode, http::Middleware};
    /// # use reqwest_middleware::{ClientBuilder, reqwest};
    /// # fn build(client: reqwest::Client, broker: Broker) {
    /// // One client for production and for tests.
    /// let client = ClientBuilder::new(client).with(Middleware::new().allow_live()).build();
    /// # }
    /// ```
    #[must_use]
    pub fn allow_live(mut self) -> Self {
        self.binding.allows_live = true;
        self
    }
}

#[async_trait::async_trait]
impl reqwest_middleware::Middleware for Middleware {
    async fn handle(
        &self,
        mut sent: reqwest::Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<reqwest::Response> {
        let broker = match self.binding.destination() {
            Ok(Destination::Broker(broker)) => broker,
            Ok(Destination::Live) => return next.run(sent, extensions).await,
            Err(error) => return to_reqwest(respond::fault(&error), sent.url().clone()),
        };
        let body = match sent.body_mut() {
            Some(body) => Box::pin(gather(body)).await?,
            None => Bytes::new(),
        };
        let request = message::request(
            sent.method(),
            sent.url().as_str().to_owned(),
            sent.headers(),
            body,
        );
        let url = sent.url().clone();
        match call::begin(broker, request) {
            CallState::Answered(response) => to_reqwest(response, url),
            CallState::Pending(call) => finish(call, sent, extensions, next).await,
        }
    }
}

/// Boxed, so that a replayed call does not pay for the size of a live one's future.
fn finish<'a>(
    call: Box<PendingCall>,
    mut sent: reqwest::Request,
    extensions: &'a mut Extensions,
    next: Next<'a>,
) -> BoxFuture<'a, Result<reqwest::Response>> {
    async move {
        let url = sent.url().clone();
        let mut original = None;
        let original_slot = &mut original;
        let send = move |request: &Request| {
            *sent.url_mut() = message::parse_target(request)?;
            *sent.headers_mut() = message::outgoing_headers(request, sent.headers())?;
            live_mark::add(sent.headers_mut());
            *sent.body_mut() = sent.body().map(|_| request.body.clone().into());
            Ok(go_live(sent, extensions, next, original_slot))
        };
        match call.finish(Delivery::InProcess, send).await {
            Ok(response) => to_reqwest(response, url),
            Err(failure) => Err(errors::for_caller(failure, original, url)),
        }
    }
    .boxed()
}

async fn go_live(
    sent: reqwest::Request,
    extensions: &mut Extensions,
    next: Next<'_>,
    original: &mut Option<reqwest_middleware::Error>,
) -> Reply {
    let asked = sent.url().clone();
    let mut response = next
        .run(sent, extensions)
        .await
        .map_err(|error| errors::for_cassette(original.insert(error)))?;
    if *response.url() != asked
        && let Ok(url) = response.url().as_str().parse()
    {
        response.headers_mut().insert(FINAL_URL, url);
    }
    Ok(http::Response::from(response).map(Body::wrap))
}

async fn gather(body: &mut reqwest::Body) -> Result<Bytes> {
    let gathered = Body::wrap(std::mem::take(body)).gather().await;
    gathered.map_err(|error| match error.downcast::<reqwest::Error>() {
        Ok(error) => (*error).into(),
        Err(error) => reqwest_middleware::Error::middleware(std::io::Error::other(error)),
    })
}

fn to_reqwest(response: http::Response<Body>, asked: Url) -> Result<reqwest::Response> {
    let (head, body) = response.into_parts();
    let url = head
        .extensions
        .get()
        .and_then(|FinalUrl(url)| asked.join(url).ok())
        .unwrap_or(asked);
    let body = match body.as_whole() {
        Some(bytes) => reqwest::Body::from(bytes.clone()),
        None => reqwest::Body::wrap(body),
    };
    // Only a builder can set a response's URL.
    let mut response = http::Response::builder()
        .url(url)
        .body(body)
        .map_err(reqwest_middleware::Error::middleware)?;
    *response.status_mut() = head.status;
    *response.headers_mut() = head.headers;
    if let Some(reason) = head.extensions.get::<ReasonPhrase>() {
        response.extensions_mut().insert(reason.clone());
    }
    Ok(response.into())
}
