//! The way to the real server.

use std::net::TcpListener;

use replay_runtime::redis::Listen;
use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;
use tempfile::NamedTempFile;

use crate::fake::{Fake, HANG_UP, OK, array, bulk};
use crate::rig::{passed, record, replay, run, sending, writing};
use crate::support::authority::Authority;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

#[rstest]
#[case(":p%40ss-word@", "AUTH p@ss-word")]
#[case("ada:pass-word@", "AUTH ada pass-word")]
#[case("", "AUTH its-own")]
fn the_server_gets_the_urls_password_or_else_the_clients(#[case] user: &str, #[case] login: &str) {
    let tape = Tape::new();
    let fake = Fake::answering(OK);
    let url = format!("redis://{user}{}", fake.address);
    passed(run(
        &tape,
        Mode::Record,
        &url,
        sending("AUTH its-own; GET a"),
    ));
    assert_eq!(fake.seen(), [login, "GET a"]);
    assert_omits(tape.text(), &["-word", "its-own"]);
}

#[test]
fn a_rejected_password_is_rejected_in_replay_and_is_not_stored() {
    let fake = Fake::start(|command| match command {
        "AUTH a-guess" => "-WRONGPASS invalid password\r\n".into(),
        _ => OK.into(),
    });
    for (commands, last_reply) in [
        ("AUTH a-guess", "WRONGPASS"),
        ("AUTH a-guess; AUTH open-sesame; GET a", "ok"),
    ] {
        let tape = Tape::new();
        for mode in [Mode::Record, Mode::Replay] {
            let reply = passed(run(&tape, mode, &fake.url(), sending(commands)));
            assert_mentions(reply, &[last_reply]);
        }
        assert_omits(tape.text(), &["a-guess", "open-sesame"]);
    }
    assert_eq!(
        fake.seen()[1..],
        ["AUTH a-guess", "AUTH open-sesame", "GET a"]
    );
}

#[test]
fn tls_reaches_only_a_server_that_is_trusted() {
    let authority = Authority::new();
    let fake = Fake::with_tls(Some(authority.certify("127.0.0.1")), bulk);
    let url = format!("rediss://{}", fake.address);
    let reply = passed(run(&Tape::new(), Mode::Record, &url, sending("GET a")));
    assert_mentions(reply, &["error"]);
    assert_eq!(fake.seen(), [""; 0]);

    let root = NamedTempFile::new().unwrap();
    std::fs::write(&root, authority.pem()).unwrap();
    let tape = Tape::new().with(move |builder| builder.extra_roots(root.path().to_str()));
    assert_eq!(
        passed(run(&tape, Mode::Record, &url, sending("GET a"))),
        "GET a"
    );
    assert_eq!(replay(&tape, sending("GET a")), "GET a");
}

#[test]
fn a_broken_connection_breaks_at_the_same_command_in_replay() {
    let fake = Fake::start(|command| if command == "GET b" { HANG_UP } else { OK }.into());
    let calls = writing("GET a\r\nGET b\r\nGET c\r\n");
    let tape = Tape::new();
    assert_eq!(record(&tape, &fake, &calls), OK);
    assert_eq!(replay(&tape, &calls), OK);
}

#[test]
fn replay_makes_no_connection() {
    let tape = Tape::new();
    record(&tape, &Fake::answering(OK), sending("GET a"));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    passed(run(&tape, Mode::Replay, &url, sending("GET a")));
    assert!(listener.accept().is_err());
}

#[rstest]
fn a_bad_url_is_refused_and_not_shown(
    #[values(
        "",
        "http://:hunter2@127.0.0.1",
        "redis://:hunter2/x@127.0.0.1",
        "redis://:hunter2@"
    )]
    url: &str,
) {
    let listen = Listen::new().with_broker(Tape::new().broker(Mode::Record));
    let error = listen.redis(url).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Settings);
    assert_mentions(&error, &["redis://"]);
    assert_omits(error.to_string(), &["hunter2"]);
}

#[test]
fn hello_gives_what_the_real_server_says_of_itself() {
    let greeting = |id: u8, modules: [&str; 2]| {
        let module = |name| array(&["name", name, "ver", "1", "args", "open-sesame"]);
        let mut fields = ["server", "valkey", "version", "8.1.3", "id"]
            .map(bulk)
            .concat();
        fields += &format!(":{id}\r\n{}*2\r\n", bulk("modules"));
        Fake::answering(format!("*8\r\n{fields}{}", modules.map(module).concat()))
    };
    let (tape, hello) = (Tape::new(), || writing("HELLO 2\r\n"));
    let fake = greeting(7, ["search", "json"]);
    let live = record(&tape, &fake, hello());
    assert_eq!(fake.seen(), ["HELLO 2"]);
    assert_mentions(&live, &["valkey", "8.1.3", "search", "json"]);
    assert_eq!(replay(&tape, hello()), live);
    assert!(!tape.text().contains("open-sesame"));

    let other = Tape::new();
    record(&other, &greeting(9, ["json", "search"]), hello());
    assert_eq!(other.text(), tape.text());
}
