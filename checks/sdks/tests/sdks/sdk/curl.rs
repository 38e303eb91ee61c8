use std::process::Command;

use check_sdks::WEB_URL;
use replay_runtime::http::Proxy;
use replay_runtime::{cassette, secret};

#[cassette("sdk/curl")]
#[test]
fn a_child_process_speaks_https() -> crate::Result {
    let url = format!("{WEB_URL}/repos/acme/widgets/labels");
    let token = secret("API_TOKEN");
    let proxy = Proxy::start()?;
    let output = Command::new("curl")
        .envs(proxy.env())
        .args(["--oauth2-bearer", &token, &url])
        .output()?;

    let labels: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    assert_eq!(labels[0]["name"], "bug");
    Ok(())
}
