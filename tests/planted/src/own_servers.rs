//! The flaws again, against a mock server that the test starts.

use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{get, post};
use replay_runtime::cassette;
use reqwest::{Client, ClientBuilder, Method};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::Result;
use crate::shop::Shop;

async fn start(router: Router, client: ClientBuilder) -> Result<Shop> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, router).into_future());
    let http = client.no_proxy().tls_certs_only([]).build()?;
    Ok(Shop { http, url })
}

async fn mock(client: ClientBuilder) -> Result<Shop> {
    let router = Router::new()
        .route("/charges", post(async || r#"{"id": "ch_1"}"#))
        .route("/price", get(async || r#"{"cents": 500}"#))
        .route("/broken", get(async || StatusCode::BAD_GATEWAY));
    start(router, client).await
}

fn with_timeout() -> ClientBuilder {
    Client::builder().timeout(Duration::from_millis(1500))
}

#[cassette("none")]
#[tokio::test]
async fn retries_with_a_new_key() -> Result {
    mock(with_timeout())
        .await?
        .charge_with_new_keys()
        .await
        .map(drop)
}

#[cassette("none")]
#[tokio::test]
async fn retries_with_the_same_key() -> Result {
    mock(with_timeout()).await?.charge().await.map(drop)
}

#[cassette("none")]
#[tokio::test]
async fn panics_over_http2() -> Result {
    let shop = mock(with_timeout().http2_prior_knowledge()).await?;
    shop.price_trusting_the_body().await.map(drop)
}

/// It accepts only once, and its client's message could be the start of an HTTP request.
#[cassette("none")]
#[tokio::test]
async fn speaks_another_protocol() -> Result {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let mut client = TcpStream::connect(listener.local_addr()?).await?;
    let (mut server, _) = listener.accept().await?;
    client.write_all(b"PING").await?;
    assert_eq!(server.read_u32().await?.to_be_bytes(), *b"PING");
    Ok(())
}

#[cassette("none")]
#[tokio::test]
async fn has_no_timeout() -> Result {
    mock(Client::builder()).await?.price().await.map(drop)
}

#[cassette("none")]
#[tokio::test]
async fn expects_its_mock_to_fail() -> Result {
    assert!(
        mock(with_timeout())
            .await?
            .tell(Method::GET, "broken")
            .await
            .is_err()
    );
    Ok(())
}

/// The test's own client has no timeout and looks at no answer, and neither is a finding.
#[cassette("none")]
#[tokio::test]
async fn panics_behind_an_application() -> Result {
    let shop = mock(with_timeout()).await?;
    let quote = async move || format!("{:?}", shop.price_trusting_the_body().await);
    let application = start(Router::new().route("/quote", get(quote)), Client::builder()).await?;
    let _ = application.tell(Method::POST, "nothing").await;
    let answer = application
        .http
        .get(format!("{}/quote", application.url))
        .send()
        .await?;
    assert_eq!(answer.text().await?, "Ok(500)");
    Ok(())
}
