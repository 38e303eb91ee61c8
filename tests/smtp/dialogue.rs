//! Commands and replies: the envelope, logins, TLS, guards and what is malformed.

use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::{SmtpTransport, Transport};
use replay_runtime::smtp::Listen;
use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::{Fake, Tls};
use crate::rig::{code, run, say, transport, welcome};
use crate::support::authority::Authority;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, opaque};

const GREETING: &str = "220 mail.test ESMTP\r\n";

fn to_ada(url: &str) {
    transport(url).send(&welcome("ada@example.com")).unwrap();
}

/// Records and replays, and gives the cassette.
fn round_trip(fake: &Fake, test: impl Fn(&str)) -> Tape {
    let tape = Tape::new();
    run(&tape, Mode::Record, &fake.url(), &test).unwrap();
    run(&tape, Mode::Replay, "", &test).unwrap();
    tape
}

#[test]
fn another_envelope_a_second_mail_or_none_fails() {
    let tape = round_trip(&Fake::start(), to_ada);
    let failure =
        |tape: &Tape, test: &dyn Fn(&str)| run(tape, Mode::Replay, "", test).unwrap_err().kind();
    let send = |url: &str| drop(transport(url).send(&welcome("ada@example.com")));
    for (from, to) in [
        (r#""target": "ada"#, r#""target": "eve"#),
        (r#""from": "shop"#, r#""from": "eve"#),
    ] {
        assert_eq!(failure(&tape.edited(from, to), &send), ErrorKind::Miss);
    }
    assert_eq!(
        failure(&tape, &|url| [url; 2].into_iter().for_each(send)),
        ErrorKind::Miss
    );
    assert_eq!(failure(&tape, &|_| {}), ErrorKind::Unused);
}

#[test]
fn a_new_queue_id_changes_no_byte() {
    let tape = round_trip(&Fake::start(), to_ada);
    let first = tape.text();
    run(&tape, Mode::Record, &Fake::start().url(), to_ada).unwrap();
    assert_eq!(tape.text(), first);
}

#[test]
fn an_address_is_refused_only_as_often_as_it_was() {
    round_trip(&Fake::start(), |url| {
        let mailer = transport(url);
        to_ada(url);
        assert_eq!(code(mailer.send(&welcome("ada@grey.test"))), 450);
        mailer.send(&welcome("ada@grey.test")).unwrap();
    });
}

#[test]
fn a_pipelined_mail_goes_to_the_recipients_that_are_accepted() {
    let script = "EHLO a\r\nRCPT TO:<a@b>\r\nMAIL FROM:<> SIZE=9 RET=HDRS\r\nRCPT TO:<a@unknown.test>\r\n\
                  rcpt to: b@example.com\r\nDATA\r\nHi\r\n.\r\nVRFY ada\r\nQUIT\r\n";
    let tape = round_trip(&Fake::start(), |url| {
        let replies = say(url, script);
        let last_lines = replies.lines().filter(|own| !own.starts_with("250-"));
        let codes = Vec::from_iter(last_lines.map(|own| &own[..3])).join(" ");
        assert_eq!(codes, "220 250 503 250 550 250 354 250 250 221");
        assert_mentions(&replies, &["8BITMIME", "AUTH PLAIN XOAUTH2\r\n"]);
        assert_omits(&replies, &["CHUNKING"]);
    });
    assert_mentions(tape.text(), &[r#""target": "b@example.com""#, "RET=HDRS"]);
    assert_omits(tape.text(), &["SIZE=9"]);
}

#[test]
fn a_server_that_is_busy_or_absent_is_so_again() {
    let refuses =
        |url: &str| assert_eq!(code(transport(url).send(&welcome("ada@example.com"))), 421);
    round_trip(
        &Fake::with("421 Too many connections\r\n", Tls::None),
        refuses,
    );
    let (tape, closed) = (
        Tape::new(),
        crate::support::upstream::Upstream::refusing(|_| unreachable!()),
    );
    run(
        &tape,
        Mode::Record,
        &format!("smtp://{}", closed.address()),
        refuses,
    )
    .unwrap();
    run(&tape, Mode::Replay, "", refuses).unwrap();
}

#[rstest]
fn a_clients_login_is_passed_on_hidden_and_needed_again(
    #[values(Mechanism::Plain, Mechanism::Xoauth2)] mechanism: Mechanism,
) {
    let fake = Fake::start();
    let tape = round_trip(&fake, |url| {
        let builder = SmtpTransport::from_url(url)
            .unwrap()
            .authentication(vec![mechanism]);
        let mailer = builder
            .credentials(Credentials::new("app".into(), opaque(1)))
            .build();
        mailer.send(&welcome("ada@example.com")).unwrap();
    });
    assert!(fake.seen()[1].starts_with(&format!("AUTH {mechanism} ")));
    assert_hidden(tape.contents(), &opaque(1), "the login");
    let anonymous = |url: &str| drop(transport(url).send(&welcome("ada@example.com")));
    assert_eq!(
        run(&tape, Mode::Replay, "", anonymous).unwrap_err().kind(),
        ErrorKind::Credentials
    );
}

#[rstest]
#[case::trusted("smtp://app:pw@localhost:%?tls=required", true, true)]
#[case::untrusted("smtp://app:pw@localhost:%?tls=required", false, false)]
#[case::untrusted_if_offered("smtp://app:pw@localhost:%?tls=opportunistic", false, false)]
#[case::not_asked_for("smtp://app:pw@localhost:%", false, true)]
#[case::at_once("smtps://app:pw@localhost:%", true, true)]
#[case::untrusted_at_once("smtps://app:pw@localhost:%", false, false)]
fn the_login_of_a_url_is_sent_only_over_its_tls(
    #[case] url: &str,
    #[case] is_trusted: bool,
    #[case] is_sent: bool,
) {
    let (authority, broker) = (Authority::new(), Tape::new().broker(Mode::Record));
    let tls = if url.starts_with("smtps") {
        Tls::AtOnce
    } else {
        Tls::OnRequest
    };
    let fake = Fake::with(GREETING, tls(authority.certify("localhost")));
    let root = if is_trusted {
        authority
    } else {
        Authority::stranger()
    };
    let listen = Listen::new().with_broker(broker).extra_root(root.pem());
    let server = listen
        .clone()
        .smtp(&url.replace('%', &fake.address.port().to_string()))
        .unwrap();
    assert_eq!(
        transport(server.url())
            .send(&welcome("ada@example.com"))
            .is_ok(),
        is_sent
    );
    assert_eq!(
        fake.seen().contains(&"AUTH PLAIN AGFwcABwdw==".to_owned()),
        is_sent
    );
}

#[test]
fn tls_that_a_url_requires_is_not_done_without() {
    let fake = Fake::start();
    let url = fake.url().replace("//", "//app:pw@") + "?tls=required";
    let refused =
        |url: &str| assert_eq!(code(transport(url).send(&welcome("ada@example.com"))), 421);
    run(&Tape::new(), Mode::Record, &url, refused).unwrap();
    assert!(!fake.seen().iter().any(|line| line.starts_with("AUTH")));
}

#[test]
fn a_guard_keeps_a_mail_from_the_server() {
    let (tape, fake) = (
        Tape::new().with(|builder| builder.read_only(true)),
        Fake::start(),
    );
    let send = |url: &str| assert_eq!(code(transport(url).send(&welcome("ada@example.com"))), 554);
    assert_eq!(
        run(&tape, Mode::Record, &fake.url(), send)
            .unwrap_err()
            .kind(),
        ErrorKind::Admission
    );
    assert!(!fake.seen().contains(&"DATA".to_owned()));
}

#[rstest]
#[case("127.0.0.1", true)]
#[case("https://api.test", false)]
fn a_bound_password_goes_only_to_its_origin(#[case] origin: &'static str, #[case] is_sent: bool) {
    // Cargo sets it for every test, which makes it a secret that needs no set-up.
    const VARIABLE: &str = "CARGO_PKG_NAME";
    let (builder, fake) = (Tape::new().builder(Mode::Record), Fake::start());
    let broker = builder
        .secret_origins([(VARIABLE, origin)])
        .build()
        .unwrap();
    let server = Listen::new()
        .with_broker(broker.clone())
        .smtp(&fake.url())
        .unwrap();
    let url = server.url().replace(
        "//",
        &format!("//app:{}@", broker.secret(VARIABLE).unwrap()),
    );
    assert_eq!(
        transport(&url).send(&welcome("ada@example.com")).is_ok(),
        is_sent
    );
    assert_eq!(broker.finish().is_ok(), is_sent);
    assert_eq!(
        fake.seen().iter().any(|line| line.starts_with("AUTH")),
        is_sent
    );
}

#[test]
fn auto_sends_only_the_new_mail() {
    let fake = Fake::start();
    let tape = round_trip(&fake, to_ada);
    let both = |url: &str| {
        let mailer = transport(url);
        for name in ["ada", "grace"] {
            mailer
                .send(&welcome(&format!("{name}@example.com")))
                .unwrap();
        }
    };
    run(&tape, Mode::Auto, &fake.url(), both).unwrap();
    assert_eq!(fake.mails().len(), 2);
    run(&tape, Mode::Replay, "", both).unwrap();
}

#[rstest]
#[case("hunter2\r\n".into(), "no command")]
#[case("MAIL TO:<a@b>\r\n".into(), "FROM:<address>")]
#[case("AUTH PLAIN !\r\n".into(), "not base64")]
#[case("x".repeat(16 << 10), "longer than")]
fn a_malformed_command_ends_the_session_and_fails_the_test(
    #[case] command: String,
    #[case] cause: &str,
) {
    let test = |url: &str| {
        assert_mentions(
            say(url, format!("EHLO a\r\n{command}")),
            &["\r\n500 ", cause],
        )
    };
    let error = run(&Tape::new(), Mode::Record, &Fake::start().url(), test).unwrap_err();
    assert_mentions(&error, &[cause]);
    assert_omits(error.to_string(), &["hunter2"]);
}

#[test]
fn a_malformed_reply_fails_the_test_from_a_server_or_a_cassette() {
    let fake = Fake::start();
    let send = |to| move |url: &str| assert_eq!(code(transport(url).send(&welcome(to))), 554);
    let error = run(
        &Tape::new(),
        Mode::Record,
        &fake.url(),
        send("a@noise.test"),
    )
    .unwrap_err();
    assert_mentions(error, &["the real server has broken the SMTP protocol"]);
    let edited = round_trip(&fake, to_ada).edited("250 Queued", "Queued");
    let error = run(&edited, Mode::Replay, "", send("ada@example.com")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
}
