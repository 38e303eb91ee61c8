//! What a client sees of names, routes and certificates. Each check runs as a plain test too, so
//! what it expects is what it sees without us.

use std::io::ErrorKind;
use std::net::{TcpStream, ToSocketAddrs};

use replay_runtime::cassette;

use crate::{Result, output};

fn names() -> Result {
    let failure = |name: &str| (name, 80).to_socket_addrs().unwrap_err().to_string();
    assert!(("api.test", 80).to_socket_addrs().is_ok());
    assert!(failure("unlisted.test").ends_with("Name or service not known"));
    assert!(failure("broken.test").ends_with("Temporary failure in name resolution"));
    assert!(failure("bare.test").ends_with("No address associated with hostname"));
    Ok(())
}

fn connections() -> Result {
    let failure = |address: &str| TcpStream::connect(address).unwrap_err().kind();
    assert_eq!(failure("api.test:81"), ErrorKind::ConnectionRefused);
    assert_eq!(failure("203.0.113.1:80"), ErrorKind::NetworkUnreachable);
    TcpStream::connect("mail.test:2525")?;
    for url in [
        "http://api.test:81",
        "http://unlisted.test",
        "https://other.test",
    ] {
        assert!(
            reqwest::blocking::get(url).unwrap_err().is_connect(),
            "{url}"
        );
    }
    Ok(())
}

fn records() -> Result {
    let expected =
        "[('api.test', 80), ('api.test', 443)]\n['a200', 'b200', 'c200']\nns.db.test 7\nTrue\n";
    assert_eq!(
        output("python3", &["-W", "ignore", "scripts/records.py"])?,
        expected
    );
    Ok(())
}

/// The hosts file has this name, and the client sends none.
fn a_name_in_the_hosts_file() -> Result {
    let client = reqwest::blocking::Client::builder()
        .tls_sni(false)
        .build()?;
    assert_eq!(
        client.get("https://hosted.test/").send()?.text()?,
        "hosted.test/"
    );
    Ok(())
}

macro_rules! both_ways {
    ($($check:ident),*) => {
        mod plain {$(
            #[test]
            fn $check() -> crate::Result {
                crate::assert_isolated();
                super::$check()
            }
        )*}

        mod recorded {$(
            #[super::cassette(configure = crate::isolated)]
            #[test]
            fn $check() -> crate::Result {
                super::$check()
            }
        )*}
    };
}

both_ways!(names, connections, records, a_name_in_the_hosts_file);
