//! Each of these swallows its error, and must fail all the same.

use std::io::Read;
use std::net::{TcpStream, UdpSocket};
use std::process::Command;
use std::time::Duration;

use replay_runtime::cassette;

use crate::{Result, url};

#[cassette("blocked", configure = crate::isolated)]
#[tokio::test]
async fn reqwest_12_with_only_built_in_roots() -> Result {
    let builder = reqwest12::Client::builder().use_rustls_tls();
    let client = builder.tls_built_in_native_certs(false).build()?;
    assert!(client.get(url("roots")).send().await.is_err());
    Ok(())
}

#[cassette("blocked", configure = crate::isolated)]
#[test]
fn curl_without_our_variables() {
    let mut curl = Command::new("curl");
    curl.env_remove("SSL_CERT_FILE")
        .env_remove("CURL_CA_BUNDLE");
    let _ = curl.arg(url("curl")).output();
}

#[cassette("blocked", configure = crate::isolated)]
#[test]
fn node_without_our_variables() {
    let mut node = Command::new("node");
    node.args(["-e", "fetch(process.argv[1])", &url("node")]);
    let _ = node.env_remove("NODE_EXTRA_CA_CERTS").output();
}

#[cassette("blocked", configure = crate::isolated)]
#[test]
fn statsd() -> Result {
    let _ = UdpSocket::bind("0.0.0.0:0")?.send_to(b"hits:1|c", "metrics.test:8125");
    Ok(())
}

#[cassette("blocked", configure = crate::isolated)]
#[test]
fn a_mail_client_that_soon_gives_up() -> Result {
    let mut server = TcpStream::connect("mail.test:2525")?;
    server.set_read_timeout(Some(Duration::from_millis(10)))?;
    assert!(server.read(&mut [0; 16]).is_err());
    Ok(())
}
