use std::sync::LazyLock;
use std::time::Duration;

use replay_runtime::cassette;
use smol::io::{AsyncReadExt, AsyncWriteExt};

use crate::{Result, url};

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn reqwest_async() -> Result {
    assert_eq!(
        reqwest::get(url("async")).await?.text().await?,
        "api.test/async"
    );
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[test]
fn reqwest_blocking() -> Result {
    assert_eq!(
        reqwest::blocking::get(url("blocking"))?.text()?,
        "api.test/blocking"
    );
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn reqwest_with_http2_only() -> Result {
    // The gRPC server is the one that speaks it.
    let client = reqwest::Client::builder().http2_prior_knowledge().build()?;
    for origin in ["https://grpc.test:5443", "http://grpc.test:5080"] {
        let response = client.get(origin).send().await?;
        assert_eq!(response.version(), reqwest::Version::HTTP_2);
        assert_eq!(response.headers()["grpc-status"], "12");
    }
    Ok(())
}

static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(reqwest::Client::new);

seq_macro::seq!(N in 1..=4 {
    #[cassette(configure = crate::isolated)]
    #[tokio::test]
    async fn a_static_client_~N() -> Result {
        for _ in 0..3 {
            let text = CLIENT.get(url(&N.to_string())).send().await?.text().await?;
            assert_eq!(text, format!("api.test/{}", N));
        }
        Ok(())
    }
});

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn reqwest_12_with_native_tls() -> Result {
    let client = reqwest12::Client::builder().use_native_tls().build()?;
    assert_eq!(
        client.get(url("native")).send().await?.text().await?,
        "api.test/native"
    );
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn reqwest_12_with_rustls() -> Result {
    let client = reqwest12::Client::builder().use_rustls_tls().build()?;
    assert_eq!(
        client.get(url("rustls")).send().await?.text().await?,
        "api.test/rustls"
    );
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn octocrab() -> Result {
    let github = octocrab::instance();
    let languages = github.repos("acme", "widgets").list_languages().await?;
    assert_eq!(languages["Rust"], 7);
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[test]
fn crates_io_api() -> Result {
    let registry = crates_io_api::SyncClient::new("checks", Duration::ZERO)?;
    assert_eq!(registry.crate_owners("widgets")?[0].login, "acme");
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[test]
fn a_smol_socket() -> Result {
    smol::block_on(async {
        let mut socket = smol::net::TcpStream::connect("api.test:80").await?;
        let request = "GET /smol HTTP/1.1\r\nHost: api.test\r\nConnection: close\r\n\r\n";
        socket.write_all(request.as_bytes()).await?;
        let mut response = String::new();
        socket.read_to_string(&mut response).await?;
        assert!(response.ends_with("api.test/smol"), "{response}");
        Ok(())
    })
}

#[cassette(configure = crate::isolated)]
#[tokio::test]
async fn the_explicit_client_beside_a_plain_one() -> Result {
    let explicit = replay_runtime::http::client();
    for (client, path) in [(explicit, "explicit"), (reqwest::Client::new(), "plain")] {
        let text = client.get(url(path)).send().await?.text().await?;
        assert_eq!(text, format!("api.test/{path}"));
    }
    Ok(())
}
