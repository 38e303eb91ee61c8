//! The interface that each tool is put behind.

use std::net::SocketAddr;
use std::path::Path;

use anyhow::Result;
use async_trait::async_trait;
use reqwest::{Client, Request, Response};

use crate::api;
use crate::scenario::Scenario;

/// What a tool needs to start on a cassette.
pub struct Setup<'a> {
    pub scenario: Scenario,
    pub client: Client,
    pub cassette: &'a Path,
    /// The server to record from. Without one, the tool replays.
    pub upstream: Option<SocketAddr>,
}

/// A tool with its cassette open.
#[async_trait(?Send)]
pub trait Session {
    /// Where the test sends its calls.
    fn base_url(&self) -> String {
        format!("http://{}", api::HOST)
    }

    async fn send(&self, request: Request) -> Result<Response>;

    /// Does what the end of a test does: saves, gives the verdict, frees.
    async fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

#[async_trait(?Send)]
impl Session for reqwest_middleware::ClientWithMiddleware {
    async fn send(&self, request: Request) -> Result<Response> {
        Ok(self.execute(request).await?)
    }
}
