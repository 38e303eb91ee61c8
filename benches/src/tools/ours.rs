//! replay-runtime, through `http::Middleware`.

use anyhow::Result;
use async_trait::async_trait;
use replay_runtime::http::Middleware;
use replay_runtime::{Broker, FileStore, Mode};
use reqwest::{Request, Response};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};

use super::session::{Session, Setup};

/// An open cassette, and the client that uses it.
pub struct Ours {
    broker: Broker,
    client: ClientWithMiddleware,
}

pub fn open(setup: Setup<'_>) -> Result<Ours> {
    let mode = if setup.upstream.is_some() {
        Mode::Record
    } else {
        Mode::Replay
    };
    let broker = Broker::builder(FileStore::new(setup.cassette))
        .mode(mode)
        .build()?;
    let client = ClientBuilder::new(setup.client)
        .with(Middleware::new().with_broker(broker.clone()))
        .build();
    Ok(Ours { broker, client })
}

#[async_trait(?Send)]
impl Session for Ours {
    async fn send(&self, request: Request) -> Result<Response> {
        Ok(self.client.execute(request).await?)
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        self.broker.finish()?;
        Ok(())
    }
}
