//! cassetter, through its reqwest client.

use anyhow::{Context, Result};
use async_trait::async_trait;
use cassetter::{RecordMode, Recorder, ReqwestClient};
use reqwest::{Request, Response};

use super::session::{Session, Setup};

/// An open cassette, and the client that uses it.
pub struct Cassetter {
    recorder: Recorder,
    client: ReqwestClient,
}

pub fn open(setup: Setup<'_>) -> Result<Cassetter> {
    let mode = if setup.upstream.is_some() {
        RecordMode::All
    } else {
        RecordMode::None
    };
    let recorder = Recorder::builder(setup.cassette)
        .record_mode(mode)
        .build()?;
    Ok(Cassetter {
        client: ReqwestClient::new(setup.client, recorder.clone()),
        recorder,
    })
}

/// One cassette with the entries of all `parts`, each of which ends with its list of interactions.
pub fn join_cassettes(parts: &[String]) -> Result<String> {
    let mut joined = parts.first().context("no cassette to join")?.clone();
    for part in &parts[1..] {
        joined += part
            .split_once("interactions:\n")
            .context("a cassette has no interactions")?
            .1;
    }
    Ok(joined)
}

#[async_trait(?Send)]
impl Session for Cassetter {
    async fn send(&self, request: Request) -> Result<Response> {
        Ok(self.client.execute(request).await?)
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        Ok(self.recorder.finish().await?)
    }
}
