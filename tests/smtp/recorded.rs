//! lettre as an application uses it, on cassettes of a real server.

use std::env;

use lettre::message::header::{ContentTransferEncoding, ContentType};
use lettre::message::{Attachment, Body, MultiPart, SinglePart};
use lettre::transport::smtp::PoolConfig;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::{AsyncSmtpTransport, AsyncTransport, SmtpTransport, Tokio1Executor, Transport};
use replay_runtime::smtp::Server;
use replay_runtime::{cassette, secret};

use crate::rig::{code, mail_to, transport, welcome};

/// `smtp://app:…?tls=required`
pub fn url() -> String {
    env::var("SMTP_URL").unwrap()
}

/// Recording leaves it at five, and replay tries others.
fn pool() -> PoolConfig {
    let size = env::var("POOL_SIZE").map_or(5, |size| size.parse().unwrap());
    PoolConfig::new().max_size(size).min_idle(size / 4)
}

#[cassette]
#[test]
fn with_starttls_and_a_login() {
    let mailer = SmtpTransport::from_url(&url())
        .unwrap()
        .pool_config(pool())
        .build();
    assert!(mailer.test_connection().unwrap());
    for name in ["ada", "grace"] {
        let reply = mailer
            .send(&welcome(&format!("{name}@example.com")))
            .unwrap();
        assert!(reply.first_line().unwrap().contains("queued as"));
    }
}

#[cassette]
#[test]
fn with_tls_from_the_start() {
    let builder = SmtpTransport::from_url(&env::var("SMTPS_URL").unwrap()).unwrap();
    let mailer = builder.authentication(vec![Mechanism::Login]).build();
    mailer.send(&welcome("Åsa <åsa@example.com>")).unwrap();
}

#[cassette]
#[test]
fn through_a_server_of_the_tests_own() {
    for variable in ["SMTP_URL", "SMTPS_URL"] {
        let server = Server::start(&secret(variable)).unwrap();
        transport(server.url())
            .send(&welcome("ada@example.com"))
            .unwrap();
    }
}

#[cassette]
#[test]
fn two_servers_stay_apart() {
    for (variable, recipient) in [
        ("SMTP_URL", "ada@example.com"),
        ("SMTPS_URL", "grace@example.com"),
    ] {
        transport(&env::var(variable).unwrap())
            .send(&welcome(recipient))
            .unwrap();
    }
}

#[cassette]
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tasks_share_a_pool() {
    let builder = AsyncSmtpTransport::<Tokio1Executor>::from_url(&url()).unwrap();
    let mailer: AsyncSmtpTransport<Tokio1Executor> = builder.pool_config(pool()).build();
    let send = |number| {
        let mailer = mailer.clone();
        tokio::spawn(async move {
            mailer
                .send(welcome(&format!("member{number}@example.com")))
                .await
        })
    };
    for task in Vec::from_iter((1..=6).map(send)) {
        task.await.unwrap().unwrap();
    }
}

#[cassette]
#[test]
fn a_wrong_password_and_an_unknown_recipient_are_refused() {
    let stranger = Credentials::new("app".into(), "not-the-password-7".into());
    let builder = SmtpTransport::from_url(&url())
        .unwrap()
        .credentials(stranger);
    assert_eq!(code(builder.build().send(&welcome("ada@example.com"))), 535);

    let mailer = transport(&url());
    mailer.send(&welcome("ada@example.com")).unwrap();
    assert_eq!(code(mailer.send(&welcome("nobody@unknown.test"))), 550);
}

#[cassette]
#[test]
fn a_link_with_a_made_up_token_in_each_encoding() {
    let token = String::from_iter((0..40).map(|_| fastrand::alphanumeric()));
    let link = format!("https://shop.example.com/subscriptions/confirm?subscription_token={token}");
    let part = |kind, text: String, encoding| {
        let body = Body::new_with_encoding(text, encoding).unwrap();
        SinglePart::builder().header(kind).body(body)
    };
    let plain = format!("Grüß dich,\n\nconfirm at {link}\n.\nThe Tea Shop\n");
    let page = format!("<p>Grüß dich,</p>\n<p><a href=\"{link}\">confirm</a></p>\n");
    let texts = MultiPart::alternative()
        .singlepart(part(
            ContentType::TEXT_PLAIN,
            plain,
            ContentTransferEncoding::QuotedPrintable,
        ))
        .singlepart(part(
            ContentType::TEXT_HTML,
            page,
            ContentTransferEncoding::Base64,
        ));
    let logo = Attachment::new("logo.png".into())
        .body(b"\x89PNG\0\x01".to_vec(), "image/png".parse().unwrap());
    let mail = mail_to(&format!("{}@example.com", uuid::Uuid::new_v4()))
        .subject("Bestätige deine Adresse");
    let mail = mail.multipart(MultiPart::mixed().multipart(texts).singlepart(logo));
    transport(&url()).send(&mail.unwrap()).unwrap();
}

#[test]
fn that_mail_reads_as_text() {
    let file = "cassettes/smtp/recorded/a_link_with_a_made_up_token_in_each_encoding.json";
    let text = std::fs::read_to_string(format!("{}/tests/{file}", env!("CARGO_MANIFEST_DIR")));
    let parts = [
        "Bestätige deine Adresse",
        "Grüß dich,",
        "confirm at https://",
        "<a href=\\\"https://",
    ];
    crate::support::text::assert_mentions(text.unwrap(), &parts);
}
