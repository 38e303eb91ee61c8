//! httpmock, as a server in this process.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use httpmock::{MockServer, Recording};
use reqwest::{Client, Request, Response};

use super::session::{Session, Setup};

/// A running server, and the client that calls it.
pub struct Httpmock {
    server: MockServer,
    client: Client,
    /// The recording's id, and where it goes.
    recording: Option<(usize, PathBuf)>,
}

pub async fn open(setup: Setup<'_>) -> Httpmock {
    let server = MockServer::start_async().await;
    let mut recording = None;
    if let Some(upstream) = setup.upstream {
        server
            .forward_to_async(format!("http://{upstream}"), |_| {})
            .await;
        recording = Some((
            server.record_async(|_| {}).await.id,
            setup.cassette.to_owned(),
        ));
    } else {
        server.playback_async(setup.cassette).await;
    }
    Httpmock {
        server,
        client: setup.client,
        recording,
    }
}

#[async_trait(?Send)]
impl Session for Httpmock {
    fn base_url(&self) -> String {
        self.server.base_url()
    }

    async fn send(&self, request: Request) -> Result<Response> {
        Ok(self.client.execute(request).await?)
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        if let Some((id, cassette)) = &self.recording {
            let exported = Recording::new(*id, &self.server).export_async().await;
            fs::write(
                cassette,
                exported
                    .map_err(|error| anyhow!("{error}"))?
                    .context("nothing was recorded")?,
            )?;
        }
        Ok(())
    }
}
