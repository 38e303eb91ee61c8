//! Each tool behind one interface, with its default settings unless the work needs another.

mod cassetter;
mod client;
mod floor;
mod httpmock;
mod ours;
mod reqwest_vcr;

use std::net::SocketAddr;
use std::path::Path;

use anyhow::Result;
use async_trait::async_trait;
use clap::ValueEnum;
use reqwest::{Client, Request, Response};

pub use self::cassetter::join_cassettes;
pub use self::client::write_cassette;
use crate::api;
use crate::scenario::Scenario;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Tool {
    /// No tool: a middleware that returns a constant, or a plain call where the others record
    Floor,
    /// replay-runtime, through `http::Middleware`
    Ours,
    ReqwestVcr,
    Cassetter,
    Httpmock,
    /// replay-runtime, through `http::client()` to an `http` URL
    ClientHttp,
    /// replay-runtime, through `http::client()` to an `https` URL
    ClientHttps,
}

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

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Floor => "floor",
            Tool::Ours => "ours",
            Tool::ReqwestVcr => "reqwest-vcr",
            Tool::Cassetter => "cassetter",
            Tool::Httpmock => "httpmock",
            Tool::ClientHttp => "client-http",
            Tool::ClientHttps => "client-https",
        }
    }

    pub fn scheme(self) -> &'static str {
        if self == Tool::ClientHttps {
            "https"
        } else {
            "http"
        }
    }

    pub fn extension(self) -> &'static str {
        if matches!(self, Tool::Cassetter | Tool::Httpmock) {
            "yaml"
        } else {
            "json"
        }
    }

    pub async fn open(self, setup: Setup<'_>) -> Result<Box<dyn Session>> {
        Ok(match self {
            Tool::Floor => Box::new(floor::open(setup)?),
            Tool::Ours => Box::new(ours::open(setup)?),
            Tool::ReqwestVcr => Box::new(reqwest_vcr::open(setup)?),
            Tool::Cassetter => Box::new(cassetter::open(setup)?),
            Tool::Httpmock => Box::new(httpmock::open(setup).await),
            Tool::ClientHttp | Tool::ClientHttps => Box::new(client::open(setup, self.scheme())?),
        })
    }
}

#[async_trait(?Send)]
impl Session for reqwest_middleware::ClientWithMiddleware {
    async fn send(&self, request: Request) -> Result<Response> {
        Ok(self.execute(request).await?)
    }
}
