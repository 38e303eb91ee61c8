//! Every adapter behind one client type, so that one test body drives them all.

use std::collections::HashMap;
use std::io;
use std::sync::Mutex;
use std::time::Duration;

use http::Extensions;
use http_body_util::BodyExt;
use hyper_util::client::legacy::Client as HyperClient;
use hyper_util::rt::TokioExecutor;
use replay_runtime::Broker;
use replay_runtime::http::{Layer, Listen, Middleware, Server};
use reqwest::{Body, Certificate, Request, Response};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Error, Next};
use tower::{BoxError, Layer as _, ServiceExt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Adapter {
    Middleware,
    Server,
    Proxy,
    Client,
    Layer,
}

impl From<&str> for Adapter {
    fn from(name: &str) -> Self {
        let all = [
            Self::Middleware,
            Self::Server,
            Self::Proxy,
            Self::Client,
            Self::Layer,
        ];
        all.into_iter()
            .find(|adapter| format!("{adapter:?}").eq_ignore_ascii_case(name))
            .unwrap()
    }
}

impl Adapter {
    pub fn is_in_process(self) -> bool {
        matches!(self, Self::Middleware | Self::Layer)
    }

    /// A client that takes the upstream's own URLs and sends them through this adapter to `broker`.
    pub fn connect(self, broker: &Broker) -> ClientWithMiddleware {
        match self {
            Self::Middleware => through_middleware(Middleware::new().with_broker(broker.clone())),
            Self::Layer => through_layer(Layer::new().with_broker(broker.clone())),
            Self::Server => {
                let redirect = ThroughServer {
                    broker: broker.clone(),
                    servers: Mutex::default(),
                };
                ClientBuilder::new(plain().no_proxy().build().unwrap())
                    .with(redirect)
                    .build()
            }
            Self::Proxy => {
                let proxy = Listen::new().with_broker(broker.clone()).proxy().unwrap();
                let root = Certificate::from_pem(proxy.ca_pem().as_bytes()).unwrap();
                let client = plain()
                    .tls_certs_only([root])
                    .proxy(reqwest::Proxy::all(proxy.url()).unwrap());
                client.build().unwrap().into()
            }
            Self::Client => {
                let _entered = broker.enter();
                replay_runtime::http::client().into()
            }
        }
    }
}

/// Trusts no roots, because loading the system's would be most of a test's time.
pub fn plain() -> reqwest::ClientBuilder {
    reqwest::Client::builder().tls_certs_only([])
}

pub fn through_middleware(middleware: Middleware) -> ClientWithMiddleware {
    ClientBuilder::new(plain().build().unwrap())
        .with(middleware)
        .build()
}

pub fn through_layer(layer: Layer) -> ClientWithMiddleware {
    ClientBuilder::new(plain().build().unwrap())
        .with(ThroughLayer(layer))
        .build()
}

/// Points each request at the `Server` of its origin, as a user does by changing a base URL.
struct ThroughServer {
    broker: Broker,
    servers: Mutex<HashMap<String, Server>>,
}

impl ThroughServer {
    fn url_for(&self, url: &reqwest::Url) -> reqwest::Url {
        let origin = url.origin().ascii_serialization();
        let start = || {
            Listen::new()
                .with_broker(self.broker.clone())
                .server(&origin)
                .unwrap()
        };
        let mut servers = self.servers.lock().unwrap();
        let base = servers.entry(origin.clone()).or_insert_with(start).url();
        url.as_str().replacen(&origin, base, 1).parse().unwrap()
    }
}

#[async_trait::async_trait]
impl reqwest_middleware::Middleware for ThroughServer {
    async fn handle(
        &self,
        mut request: Request,
        state: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response, Error> {
        *request.url_mut() = self.url_for(request.url());
        next.run(request, state).await
    }
}

/// Sends each request with a hyper client under the `Layer`; reqwest only builds it.
struct ThroughLayer(Layer);

#[async_trait::async_trait]
impl reqwest_middleware::Middleware for ThroughLayer {
    async fn handle(
        &self,
        request: Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> Result<Response, Error> {
        let patience = request.timeout().copied().unwrap_or(Duration::MAX);
        let service = self
            .0
            .layer(HyperClient::builder(TokioExecutor::new()).build_http());
        let call = service.oneshot(http::Request::<Body>::try_from(request)?);
        let response = tokio::time::timeout(patience, call)
            .await
            .map_err(Error::middleware)?;
        let response =
            response.map_err(|error| Error::middleware(io::Error::other(BoxError::from(error))))?;
        Ok(response
            .map(|body| Body::wrap_stream(body.into_data_stream()))
            .into())
    }
}
