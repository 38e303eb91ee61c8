//! A bare `#[cassette]` records a server that speaks first, and replay knows to greet.

use std::fs;
use std::process::Command;

use rstest::rstest;
use tempfile::TempDir;

use crate::child::{Expect, tests_in};
use crate::fake::{Fake, Tls};
use crate::support::authority::Authority;
use crate::support::text::assert_omits;
use crate::support::tokens::{assert_hidden, opaque};

struct App {
    folder: TempDir,
    fake: Fake,
    scheme: &'static str,
    options: &'static str,
}

impl App {
    fn new(scheme: &'static str, options: &'static str) -> Self {
        let (folder, authority) = (tempfile::tempdir().unwrap(), Authority::new());
        fs::write(folder.path().join("Cargo.toml"), "[workspace]").unwrap();
        fs::write(folder.path().join("roots.pem"), authority.pem()).unwrap();
        let tls = match (scheme, options) {
            ("smtps", _) => Tls::AtOnce(authority.certify("localhost")),
            (_, "?tls=required") => Tls::OnRequest(authority.certify("localhost")),
            _ => Tls::None,
        };
        let fake = Fake::with("220 mail.test ESMTP\r\n", tls);
        Self {
            folder,
            fake,
            scheme,
            options,
        }
    }

    fn replay(&self, subject: &str) -> Command {
        let mut command = tests_in(self.folder.path(), &format!("subjects::{subject}"));
        command.args(["--ignored", "--nocapture"]);
        command.env("SSL_CERT_FILE", self.folder.path().join("roots.pem"));
        command
            .env("SCHEME", self.scheme)
            .env("OPTIONS", self.options);
        command.env("PORT", self.fake.address.port().to_string());
        command
    }

    fn record(&self, subject: &str) -> Command {
        let mut command = self.replay(subject);
        command.env("RECORD", "1").env("MAIL_PASSWORD", opaque(1));
        command
    }

    fn cassette(&self) -> String {
        fs::read_to_string(self.folder.path().join("tests/cassettes/mail.json")).unwrap()
    }
}

const TOKEN_TWICE: &str = "sends_a_token_twice";

#[rstest]
#[case::plain("smtp", "")]
#[case::starttls("smtp", "?tls=required")]
#[case::tls("smtps", "")]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "lettre asks the system for its roots"
)]
fn it_replays_anywhere_with_no_password(
    #[case] scheme: &'static str,
    #[case] options: &'static str,
) {
    let app = App::new(scheme, options);
    let log = app.record(TOKEN_TWICE).passes();
    let token = log
        .0
        .split("token ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    assert_hidden(app.cassette(), &opaque(1), "the password");
    assert_omits(app.cassette(), &[token, "mail.test"]);
    assert_eq!(app.fake.mails().len(), 2);

    let seen = app.fake.seen();
    app.replay(TOKEN_TWICE).passes();
    app.replay(TOKEN_TWICE).env("PORT", "2999").passes();
    assert_eq!(app.fake.seen(), seen);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "lettre asks the system for its roots"
)]
fn another_token_or_no_tls_is_a_miss() {
    let app = App::new("smtp", "?tls=required");
    app.record(TOKEN_TWICE).passes();
    let first = app.cassette();
    app.record(TOKEN_TWICE).passes();
    assert_eq!(app.cassette(), first);
    app.replay(TOKEN_TWICE)
        .env("MIXES_TOKENS_UP", "1")
        .fails()
        .says("cassette miss");

    let app = App::new("smtps", "");
    app.record(TOKEN_TWICE).passes();
    let mut plain = app.replay(TOKEN_TWICE);
    plain
        .env("SCHEME", "smtp")
        .env("PORT", "25")
        .fails()
        .says("with TLS while recording");
}

#[test]
fn a_client_that_needs_tls_learns_that_the_server_has_none() {
    let app = App::new("smtp", "");
    let mut run = app.record(TOKEN_TWICE);
    run.env("OPTIONS", "?tls=required")
        .fails()
        .says("STARTTLS is not supported");
    assert_eq!(app.fake.mails().len(), 0);
}

#[test]
fn a_made_up_address_is_refused_where_it_was() {
    let app = App::new("smtp", "");
    app.record("makes_addresses_up").passes();
    app.replay("makes_addresses_up").passes();
}
