//! Plain reqwest clients. reqwest has no hook of its own, so they go by way of the proxy.

#[cfg(feature = "intercept")]
mod pool;
mod routing;

use self::routing::RoutingLayer;
use super::BoxError;
use crate::broker::Broker;
use crate::harness::no_broker;
use crate::net::loopback_tls;

/// A `reqwest::Client` whose calls go to the current test's cassette, from any thread or task.
///
/// Tests may share one. A call from a thread that belongs to no test then can't be placed, and is
/// refused.
///
/// ```no_run
/// # async fn test() -> reqwest::Result<()> {
/// let response = replay_runtime::http::client().get("https://shop.test/tea").send().await?;
/// # Ok(()) }
/// ```
///
/// # Panics
///
/// Outside a test with a cassette, and if the proxy behind it can't start.
#[track_caller]
pub fn client() -> reqwest::Client {
    or_panic(client_builder().build())
}

/// Like [`client`], to add options of your own. Leave its proxy and TLS options as they are, and
/// don't give it a pool.
///
/// ```no_run
/// let client = replay_runtime::http::client_builder().user_agent("shop-tests").build()?;
/// # Ok::<(), reqwest::Error>(())
/// ```
///
/// # Panics
///
/// As [`client`] does.
#[track_caller]
pub fn client_builder() -> reqwest::ClientBuilder {
    or_panic(try_builder())
}

/// Clients for reqwest's blocking API.
///
/// Its calls go to the test that built the client, so build one in each test.
pub mod blocking {
    /// The blocking version of [`client`](super::client), which says when it panics.
    ///
    /// ```no_run
    /// let response = replay_runtime::http::blocking::client().get("https://shop.test/tea").send()?;
    /// # Ok::<(), reqwest::Error>(())
    /// ```
    #[track_caller]
    pub fn client() -> reqwest::blocking::Client {
        super::or_panic(client_builder().build())
    }

    /// The blocking version of [`client_builder`](super::client_builder), which says when it panics.
    ///
    /// ```no_run
    /// let client = replay_runtime::http::blocking::client_builder().user_agent("shop-tests").build()?;
    /// # Ok::<(), reqwest::Error>(())
    /// ```
    #[track_caller]
    pub fn client_builder() -> reqwest::blocking::ClientBuilder {
        super::client_builder().into()
    }
}

fn try_builder() -> Result<reqwest::ClientBuilder, BoxError> {
    let broker = Broker::current().ok_or_else(|| no_broker("this client"))?;
    routing::proxy_for(&broker)?;
    let builder = reqwest::Client::builder()
        .proxy(routing::proxy())
        .connector_layer(RoutingLayer::default())
        .tls_backend_preconfigured(loopback_tls::client_config()?);
    #[cfg(feature = "intercept")]
    if pool::may_keep_connections(&broker) {
        return Ok(builder);
    }
    // A call passes the layer only if it needs a connection.
    Ok(builder.pool_max_idle_per_host(0))
}

#[track_caller]
fn or_panic<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
