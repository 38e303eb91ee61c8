//! replay-runtime, through `http::client()`.

use std::net::TcpListener;
use std::path::Path;

use anyhow::Result;
use async_trait::async_trait;
use replay_runtime::{Broker, Cassette, CassetteStore, FileStore, Settings};
use reqwest::{Client, Request, Response};

use super::session::{Session, Setup};
use crate::api;
use crate::scenario::Scenario;

/// An open cassette, and the client that uses it.
pub struct PlainClient {
    broker: Broker,
    client: Client,
    base_url: String,
    /// Holds the upstream's port, and never answers.
    _upstream: TcpListener,
}

pub fn open(setup: Setup<'_>, scheme: &str) -> Result<PlainClient> {
    let upstream = TcpListener::bind("127.0.0.1:0")?;
    let base_url = format!("{scheme}://{}", upstream.local_addr()?);
    let broker = Broker::builder(FileStore::new(setup.cassette)).build()?;
    let client = {
        let _entered = broker.enter();
        replay_runtime::http::client()
    };
    Ok(PlainClient {
        broker,
        client,
        base_url,
        _upstream: upstream,
    })
}

/// Writes what a recording would, since the benchmark's server speaks no TLS.
pub fn write_cassette(path: &Path, scenario: Scenario, scheme: &str) -> Result<()> {
    let exchange = |call: usize| {
        // Any high loopback port matches any other.
        let url = format!("{scheme}://127.0.0.1:40000{}", scenario.shape.path(call));
        let request = replay_runtime::Request::new("http", "GET", url);
        let head = replay_runtime::Response::new().with_status(200);
        let head = api::response_headers(call)
            .into_iter()
            .fold(head, |head, (name, value)| head.with_header(name, value));
        (
            request.with_headers(api::request_headers().into_iter().collect()),
            head.with_chunk(scenario.shape.body(call)),
        )
    };
    let (cassette, _) =
        Cassette::from_exchanges((0..scenario.calls).map(exchange), &Settings::default())?;
    Ok(FileStore::new(path).save(&cassette)?)
}

#[async_trait(?Send)]
impl Session for PlainClient {
    fn base_url(&self) -> String {
        self.base_url.clone()
    }

    async fn send(&self, request: Request) -> Result<Response> {
        Ok(self.client.execute(request).await?)
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        self.broker.finish()?;
        Ok(())
    }
}
