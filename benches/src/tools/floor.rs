//! No tool at all, for the cost of the client alone.

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use http::{Extensions, HeaderMap};
use reqwest::{Request, Response};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Middleware, Next};

use super::session::Setup;
use crate::api;

/// Gives every call the first call's answer.
struct Constant {
    headers: HeaderMap,
    body: Bytes,
}

pub fn open(setup: Setup<'_>) -> Result<ClientWithMiddleware> {
    let client = ClientBuilder::new(setup.client);
    if setup.upstream.is_some() {
        return Ok(client.build());
    }
    let mut headers = HeaderMap::new();
    for (name, value) in api::response_headers(0) {
        headers.insert(name, value.parse()?);
    }
    Ok(client
        .with(Constant {
            headers,
            body: setup.scenario.shape.body(0).into(),
        })
        .build())
}

#[async_trait]
impl Middleware for Constant {
    async fn handle(
        &self,
        _: Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let mut response = http::Response::new(self.body.clone());
        *response.headers_mut() = self.headers.clone();
        Ok(response.into())
    }
}
