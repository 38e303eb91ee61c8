//! What a client found on its way to six servers, whose addresses are in variables.

use std::io::ErrorKind;
use std::net::TcpStream;

use replay_runtime::cassette;
use reqwest::Version;
use reqwest::blocking::{Client, get};

use super::{variable, vary};
use crate::support::text::assert_mentions;

#[cassette("network/conditions")]
#[test]
#[ignore]
fn conditions() {
    let connect = |name| {
        TcpStream::connect(variable(name))
            .map(drop)
            .map_err(|own| own.kind())
    };
    assert_eq!(connect("CLOSED"), Err(ErrorKind::ConnectionRefused));
    assert_eq!(connect("OPEN"), Ok(()));

    let secure = |name| get(format!("https://{}/", variable(name)));
    for (name, flaw) in [("EXPIRED", "Expired"), ("UNTRUSTED", "UnknownIssuer")] {
        assert_mentions(format!("{:?}", secure(name).unwrap_err()), &[flaw]);
    }
    let response = secure("HTTP2").unwrap();
    assert_eq!(response.version(), Version::HTTP_2);
    assert_eq!(response.text().unwrap(), "two");

    let request = Client::new().get(format!("http://{}/stop", variable("LEAVING")));
    let request = request.header("host", vary("host", "shop.test", "other.test"));
    assert_eq!(request.send().unwrap().text().unwrap(), "bye");
    assert_eq!(connect("LEAVING"), Err(ErrorKind::ConnectionRefused));
}
