use check_sdks::WEB_URL;
use replay_runtime::http::Proxy;
use replay_runtime::{cassette, secret};
use ureq::Agent;
use ureq::tls::{Certificate, TlsConfig};

#[cassette("sdk/ureq")]
#[test]
fn ureq_speaks_https() -> crate::Result {
    let proxy = Proxy::start()?;
    let roots = [Certificate::from_pem(proxy.ca_pem().as_bytes())?];
    let agent: Agent = Agent::config_builder()
        .proxy(Some(ureq::Proxy::new(proxy.url())?))
        .tls_config(TlsConfig::builder().root_certs(roots.into()).build())
        .build()
        .into();

    let url = format!("{WEB_URL}/repos/acme/widgets/labels");
    assert!(matches!(
        agent.get(&url).call(),
        Err(ureq::Error::StatusCode(401))
    ));
    let mut response = agent
        .get(&url)
        .header("authorization", format!("Bearer {}", secret("API_TOKEN")))
        .call()?;
    let labels: serde_json::Value = response.body_mut().read_json()?;
    assert_eq!(labels[4]["url"], format!("{url}/question"));
    Ok(())
}
