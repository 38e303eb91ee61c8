use check_sdks::WEB_URL;
use replay_runtime::http::Proxy;
use replay_runtime::{cassette, secret};
use reqwest12 as reqwest;

#[cassette("sdk/reqwest12")]
#[tokio::test]
async fn an_older_reqwest_speaks_https() -> crate::Result {
    let proxy = Proxy::start()?;
    let client = reqwest::Client::builder()
        .proxy(reqwest::Proxy::all(proxy.url())?)
        .add_root_certificate(reqwest::Certificate::from_pem(proxy.ca_pem().as_bytes())?)
        .build()?;

    let request = client.get(format!("{WEB_URL}/repos/acme/widgets/labels"));
    let response = request.bearer_auth(secret("API_TOKEN")).send().await?;
    let labels: serde_json::Value = serde_json::from_slice(&response.bytes().await?)?;
    assert_eq!(labels[0]["name"], "bug");
    Ok(())
}
