//! Plain reqwest clients. reqwest has no hook of its own, so they go by way of the proxy.

use std::sync::{Mutex, MutexGuard, PoisonError};

use once_cell::sync::OnceCell;
use reqwest::dns::{Name, Resolve, Resolving};
use tokio_rustls::rustls::ClientConfig;

use super::BoxError;
use super::listener::Listen;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::Error;
use crate::harness::no_broker;
use crate::net::{Authority, tls};

/// The URL of each running test's proxy, which all of its clients share.
static PROXIES: Mutex<Vec<(WeakBroker, String)>> = Mutex::new(Vec::new());

/// A `reqwest::Client` whose calls go to the current test's cassette, from any thread or task.
///
/// It stops working when that test ends, so build one in each test.
///
/// # Panics
///
/// Outside a test with a cassette, and if the proxy behind it can't start.
#[track_caller]
pub fn client() -> reqwest::Client {
    or_panic(client_builder().build())
}

/// Like [`client`], to add options of your own. Leave its proxy and TLS options as they are.
///
/// # Panics
///
/// As [`client`] does.
#[track_caller]
pub fn client_builder() -> reqwest::ClientBuilder {
    or_panic(try_builder())
}

/// The same for reqwest's blocking API.
pub mod blocking {
    /// The blocking twin of [`client`](super::client), which says when it panics.
    #[track_caller]
    pub fn client() -> reqwest::blocking::Client {
        super::or_panic(client_builder().build())
    }

    /// The blocking twin of [`client_builder`](super::client_builder), which says when it panics.
    #[track_caller]
    pub fn client_builder() -> reqwest::blocking::ClientBuilder {
        super::client_builder().into()
    }
}

fn try_builder() -> Result<reqwest::ClientBuilder, BoxError> {
    // Clients that share this resume each other's TLS sessions.
    static TLS: OnceCell<ClientConfig> = OnceCell::new();

    let proxy = reqwest::Proxy::all(proxy_url()?)?;
    let tls = TLS.get_or_try_init(|| {
        tls::trusting(tls::parse_roots(Authority::get()?.pem.as_bytes(), "the proxy")?.pop())
    })?;
    Ok(reqwest::Client::builder()
        .proxy(proxy)
        .tls_backend_preconfigured(tls.clone())
        .dns_resolver(NoNames))
}

fn proxy_url() -> Result<String, Error> {
    let current = Broker::current().ok_or_else(|| no_broker("this client"))?;
    if let Some((_, url)) = proxies().iter().find(|(owner, _)| owner.is_like(&current)) {
        return Ok(url.clone());
    }
    let (broker, url) = Listen::new().start_proxy()?;
    proxies().push((broker.downgrade(), url.clone()));
    broker.hold(Listed(broker.downgrade()));
    Ok(url)
}

#[track_caller]
fn or_panic<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

fn proxies() -> MutexGuard<'static, Vec<(WeakBroker, String)>> {
    PROXIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes a proxy off the list when its test ends.
struct Listed(WeakBroker);

impl Drop for Listed {
    fn drop(&mut self) {
        proxies().retain(|(owner, _)| !owner.is(&self.0));
    }
}

/// The proxy has an address, not a name. A lookup means that `no_proxy` has been called, and the
/// call would go live.
struct NoNames;

impl Resolve for NoNames {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(async {
            Err(
                "this client must use the cassette's proxy; don't call `no_proxy` on its builder"
                    .into(),
            )
        })
    }
}
