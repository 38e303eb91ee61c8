//! An application with a bare `#[cassette]`, which `intercepted` runs in processes of its own.

use std::env::var;

use lettre::transport::smtp::authentication::Credentials;
use lettre::{SmtpTransport, Transport};
use replay_runtime::cassette;

use crate::rig::{code, mail_to, welcome};

/// Its settings are no URL, so they don't tell replay what is spoken where.
fn mailer() -> SmtpTransport {
    let [scheme, port, options] = ["SCHEME", "PORT", "OPTIONS"].map(|name| var(name).unwrap());
    let builder = SmtpTransport::from_url(&format!("{scheme}://localhost:{port}{options}"));
    let login = Credentials::new("app".into(), var("MAIL_PASSWORD").unwrap());
    builder.unwrap().credentials(login).build()
}

#[cassette("mail")]
#[test]
#[ignore = "run by `intercepted`"]
fn sends_a_token_twice() {
    let token = || String::from_iter((0..32).map(|_| fastrand::alphanumeric()));
    let first = token();
    let second = if var("MIXES_TOKENS_UP").is_ok() {
        token()
    } else {
        first.clone()
    };
    for token in [first, second] {
        println!("token {token}");
        let text = format!(
            "Schön, {}: https://shop.test/confirm/{token}",
            "very ".repeat(12)
        );
        mailer()
            .send(&mail_to("ada@example.com").body(text).unwrap())
            .unwrap();
    }
}

#[cassette("mail")]
#[test]
#[ignore = "run by `intercepted`"]
fn makes_addresses_up() {
    let send = |host| mailer().send(&welcome(&format!("{}@{host}", uuid::Uuid::new_v4())));
    send("example.com").unwrap();
    assert_eq!(code(send("unknown.test")), 550);
    send("example.com").unwrap();
}
