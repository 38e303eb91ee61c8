//! The adapter for tower.

use std::task::{Context, Poll};
use std::{future, io};

use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};

use super::BoxError;
use super::body::Body;
use super::call::Delivery;
use super::dispatch;
use super::live::failure::classify;
use super::live_mark;
use super::received::ReceivedCall;
use crate::broker::Broker;
use crate::exchange::TransportErrorKind;
use crate::harness::{Binding, Destination};

/// Records and replays the calls of a tower service, such as a hyper client or a tonic channel.
///
/// ```
/// # #[cfg(feature = "server")] {
/// use hyper_util::{client::legacy::Client, rt::TokioExecutor};
/// use replay_runtime::http::{Body, Layer};
///
/// let hyper = Client::builder(TokioExecutor::new()).build_http::<Body>();
/// let client = tower_layer::Layer::layer(&Layer::new(), hyper);
/// # }
/// ```
///
/// The inner service takes requests with a [`Body`]. In replay it is never polled or called.
#[derive(Clone, Debug, Default)]
pub struct Layer {
    binding: Binding,
}

impl Layer {
    /// A layer that sends each call to the current test's broker.
    ///
    /// ```
    /// # #[cfg(feature = "server")] {
    /// # use hyper_util::{client::legacy::Client, rt::TokioExecutor};
    /// # use replay_runtime::{Broker, MemoryStore, Mode, http::{Body, Layer, Service}};
    /// # use tower_layer::Layer as _;
    /// # let hyper = Client::builder(TokioExecutor::new()).build_http::<Body>();
    /// let client = Layer::new().layer(hyper);
    /// # }
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends every call to this broker, whichever is current.
    ///
    /// ```
    /// # #[cfg(feature = "server")] {
    /// # use hyper_util::{client::legacy::Client, rt::TokioExecutor};
    /// # use replay_runtime::{Broker, MemoryStore, Mode, http::{Body, Layer, Service}};
    /// # use tower_layer::Layer as _;
    /// # let hyper = Client::builder(TokioExecutor::new()).build_http::<Body>();
    /// let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// let client = Layer::new().with_broker(broker).layer(hyper);
    /// # }
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn with_broker(mut self, broker: Broker) -> Self {
        self.binding.given = Some(broker);
        self
    }

    /// Lets calls go to the real service, unrecorded, as long as no test has built or used this
    /// layer.
    ///
    /// ```
    /// # #[cfg(feature = "server")] {
    /// # use hyper_util::{client::legacy::Client, rt::TokioExecutor};
    /// # use replay_runtime::{Broker, MemoryStore, Mode, http::{Body, Layer, Service}};
    /// # use tower_layer::Layer as _;
    /// # let hyper = Client::builder(TokioExecutor::new()).build_http::<Body>();
    /// // One client for production and for tests.
    /// let client = Layer::new().allow_live().layer(hyper);
    /// # }
    /// ```
    #[must_use]
    pub fn allow_live(mut self) -> Self {
        self.binding.allows_live = true;
        self
    }
}

impl<S> tower_layer::Layer<S> for Layer {
    type Service = Service<S>;

    fn layer(&self, inner: S) -> Service<S> {
        Service {
            binding: self.binding.clone(),
            inner,
        }
    }
}

/// The service that a [`Layer`] makes. A transport failure is an [`io::Error`], or for gRPC a
/// status.
///
/// ```
/// use replay_runtime::http::{Layer, Service};
///
/// fn recorded<S>(channel: S) -> Service<S> {
///     tower_layer::Layer::layer(&Layer::new(), channel)
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Service<S> {
    binding: Binding,
    inner: S,
}

impl<S, In, Out> tower_service::Service<http::Request<In>> for Service<S>
where
    S: tower_service::Service<http::Request<Body>, Response = http::Response<Out>>
        + Clone
        + Send
        + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send,
    In: http_body::Body<Error: Into<BoxError>> + Send + 'static,
    Out: http_body::Body<Error: Into<BoxError>> + Send + 'static,
{
    type Response = http::Response<Body>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    /// Always ready: asking the inner service could make it connect.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<In>) -> Self::Future {
        let inner = self.inner.clone();
        let request = request.map(Body::wrap);
        let broker = match self.binding.destination() {
            Ok(Destination::Broker(broker)) => broker,
            Ok(Destination::Live) => return send(inner, request),
            Err(error) => {
                return future::ready(Ok(dispatch::refusal(request.headers(), &error))).boxed();
            }
        };
        let transport = move |mut request: http::Request<Body>| {
            live_mark::add(request.headers_mut());
            send(inner.clone(), request)
                .map_err(|error| classify(&*error, TransportErrorKind::Reset))
                .boxed()
        };
        let target = request.uri().to_string();
        let received = ReceivedCall::new(request, target, Delivery::InProcess, transport);
        dispatch::serve(received, broker, |_| {})
            .map(|served| Ok(served?.map_err(io::Error::from)?))
            .boxed()
    }
}

fn send<S, Out>(
    mut inner: S,
    request: http::Request<Body>,
) -> BoxFuture<'static, Result<http::Response<Body>, BoxError>>
where
    S: tower_service::Service<http::Request<Body>, Response = http::Response<Out>> + Send + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send,
    Out: http_body::Body<Error: Into<BoxError>> + Send + 'static,
{
    Box::pin(async move {
        future::poll_fn(|context| inner.poll_ready(context).map_err(Into::into)).await?;
        Ok(inner
            .call(request)
            .await
            .map_err(Into::into)?
            .map(Body::wrap))
    })
}
