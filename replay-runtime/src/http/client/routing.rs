//! Sending each connection of a client to the proxy of the test that makes the call.
//!
//! reqwest runs its connector in the caller's task, so a layer around it can tell the test. The
//! layer can't name a proxy. It leaves one in a thread-local for the proxy callback, which the
//! connector asks before it returns its future.

use std::cell::Cell;
use std::sync::Mutex;
use std::task::{Context, Poll};

use futures_util::future::{self, BoxFuture, FutureExt};
use hyper_util::client::legacy::connect::{Connection, HttpInfo};
use reqwest::Url;
use tower_service::Service;

use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, ErrorKind};
use crate::harness::{Binding, Destination, no_broker};
use crate::host::lock;
use crate::host::paused_clock::ClockHold;
use crate::host::tasks::task_number;
use crate::http::BoxError;
use crate::http::listener::Listen;

thread_local! {
    static CHOSEN_PROXY: Cell<Option<Url>> = const { Cell::new(None) };
    /// The host and port that the proxy callback was last asked about.
    static ASKED_HOST: Cell<Option<String>> = const { Cell::new(None) };
}

/// The proxy that [`RoutingLayer`] chooses.
pub(super) fn proxy() -> reqwest::Proxy {
    reqwest::Proxy::custom(|url| {
        let host = url.host_str().zip(url.port());
        ASKED_HOST.set(host.map(|(name, port)| format!("{name}:{port}")));
        CHOSEN_PROXY.take()
    })
}

/// Makes a [`RoutingConnector`].
#[derive(Clone, Default)]
pub(super) struct RoutingLayer(Binding);

impl<S> tower_layer::Layer<S> for RoutingLayer {
    type Service = RoutingConnector<S>;

    fn layer(&self, inner: S) -> Self::Service {
        let binding = self.0.clone();
        RoutingConnector { binding, inner }
    }
}

/// Lets reqwest's connector reach the current test's proxy, and nothing else.
#[derive(Clone)]
pub(super) struct RoutingConnector<S> {
    binding: Binding,
    inner: S,
}

impl<S> RoutingConnector<S> {
    fn start_connecting<T>(&mut self, target: T) -> Result<S::Future, BoxError>
    where
        S: Service<T>,
    {
        let Destination::Broker(broker) = self.binding.destination()? else {
            return Err(no_broker("this call").into());
        };
        CHOSEN_PROXY.set(Some(proxy_for(&broker)?));
        let connecting = self.inner.call(target);
        if CHOSEN_PROXY.take().is_some() {
            let report = "call refused: this client must use the cassette's proxy. Don't call \
                          `no_proxy` or `unix_socket` on its builder. Nothing was sent.";
            return Err(broker.fault(Error::new(ErrorKind::Settings, report)).into());
        }
        broker.see_thread();
        if let Some(host) = ASKED_HOST.take() {
            broker.see_host(&host, task_number());
        }
        Ok(connecting)
    }
}

impl<S, T> Service<T> for RoutingConnector<S>
where
    S: Service<T, Response: Connection + Send + 'static, Error = BoxError, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<S::Response, BoxError>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, target: T) -> Self::Future {
        let connecting = match self.start_connecting(target) {
            Ok(connecting) => connecting,
            Err(error) => return future::err(error).boxed(),
        };
        let Some(hold) = ClockHold::if_paused() else {
            return connecting.boxed();
        };
        Box::pin(async move {
            let connection = connecting.await?;
            let mut extras = http::Extensions::new();
            connection.connected().get_extras(&mut extras);
            if let Some(socket) = extras.get::<HttpInfo>() {
                hold.hand_over(socket.local_addr());
            }
            Ok(connection)
        })
    }
}

/// The proxy of each running test, which all of its clients share.
static PROXIES: Mutex<Vec<(WeakBroker, Url)>> = Mutex::new(Vec::new());

/// The URL of the proxy that serves `broker`, which is started if there is none.
pub(super) fn proxy_for(broker: &Broker) -> Result<Url, BoxError> {
    if let Some((_, url)) = lock(&PROXIES)
        .iter()
        .find(|(owner, _)| owner.is_like(broker))
    {
        return Ok(url.clone());
    }
    let (_, url) = Listen::new().with_broker(broker.clone()).start_proxy()?;
    let url = Url::parse(&url)?;
    lock(&PROXIES).push((broker.downgrade(), url.clone()));
    broker.hold(Listing(broker.downgrade()));
    Ok(url)
}

/// Takes a test's proxies off the list when the test ends.
struct Listing(WeakBroker);

impl Drop for Listing {
    fn drop(&mut self) {
        lock(&PROXIES).retain(|(owner, _)| !owner.is(&self.0));
    }
}
