//! These go live in every mode, and store nothing.

use std::io::read_to_string;
use std::net::TcpStream;

use replay_runtime::cassette;

use crate::{Result, output, url};

#[cassette(pass_through = ["mail.test:2525", "192.0.2.1:2525"], configure = crate::isolated)]
#[test]
fn any_protocol_by_name_and_by_address() -> Result {
    for server in ["mail.test:2525", "192.0.2.1:2525"] {
        assert_eq!(read_to_string(TcpStream::connect(server)?)?, "220 ready");
    }
    Ok(())
}

#[cassette(pass_through = ["https://api.test"], configure = crate::isolated)]
#[tokio::test]
async fn https_with_the_real_certificate() -> Result {
    assert_eq!(
        reqwest::get(url("live")).await?.text().await?,
        "api.test/live"
    );
    assert_eq!(output("curl", &["-sS", &url("live")])?, "api.test/live");
    Ok(())
}
