//! Bytes that no driver sends.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use replay_runtime::postgres::Listen;
use replay_runtime::{Broker, ErrorKind, Mode};

use crate::rig::committed;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

const STARTUP: &[u8] = b"\0\0\0\x12\0\x03\0\0user\0app\0\0";

fn message(tag: u8, body: &[u8]) -> Vec<u8> {
    let length = body.len() as u32 + 4;
    [&[tag][..], &length.to_be_bytes(), body].concat()
}

/// All that the server says to a client that sends `bytes` and no more.
fn answer_to(bytes: &[u8]) -> String {
    answer_from(&committed("pipeline").broker(Mode::Replay), bytes)
}

fn answer_from(broker: &Broker, bytes: &[u8]) -> String {
    let listen = Listen::new().with_broker(broker.clone());
    let server = listen.on_exchange(|_| {}).postgres("").unwrap();
    let address = server.url().split(['@', '/']).nth(3).unwrap();
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(bytes).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    String::from_utf8_lossy(&answer).into_owned()
}

#[test]
fn another_protocol_is_told_so() {
    let answer = answer_to(b"GET / HTTP/1.1\r\n\r\n");
    assert_mentions(answer, &["08P01", "not those of Postgres's protocol"]);
}

#[test]
fn a_malformed_message_ends_the_session_with_its_cause() {
    let cases: [(&[u8], &str); 6] = [
        (b"Q\x7f\xff\xff\xff", "is not from 4 bytes to"),
        (b"Q\0\0\0\x03", "is not from 4 bytes to"),
        (&message(b'Q', b"SELECT 1"), "a string has no end"),
        (&message(b'Q', b"\xff\0"), "not UTF-8"),
        (&message(b'B', b"\0\0\0\0\xff\xff"), "middle of a field"),
        (&message(b'?', b""), "no client's message has that type"),
    ];
    for (bytes, cause) in cases {
        let answer = answer_to(&[STARTUP, bytes].concat());
        assert_mentions(answer, &["FATAL", "08P01", cause]);
    }
}

#[test]
fn a_session_that_is_refused_fails_the_test() {
    let replication = b"\0\0\0\x1a\0\x03\0\0replication\0true\0\0".to_vec();
    for (bytes, cause) in [
        (replication, "replication connections"),
        ([STARTUP, &message(b'Q', b"\xe9\0")].concat(), "not UTF-8"),
        ([STARTUP, &message(b'p', b"x\0")].concat(), "no password"),
    ] {
        let broker = committed("pipeline").broker(Mode::Replay);
        assert_mentions(answer_from(&broker, &bytes), &["FATAL", cause]);
        let error = broker.finish().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Uninspectable);
        assert_mentions(error.to_string(), &[cause]);
    }
}

#[test]
fn after_an_error_all_is_skipped_until_a_sync() {
    let bytes = [
        STARTUP.to_vec(),
        message(b'B', b"\0unknown\0\0\0\0\0\0\0"),
        message(b'P', b"\0never recorded\0\0\0"),
        message(b'S', b""),
    ];
    let answer = answer_to(&bytes.concat());
    assert_mentions(&answer, &["26000"]);
    assert_omits(&answer, &["never recorded"]);
    assert!(answer.ends_with("Z\0\0\0\x05I"));
}

#[test]
fn a_newer_client_is_told_the_version() {
    let answer = answer_to(b"\0\0\0\x12\0\x03\0\x02user\0app\0\0");
    assert!(answer.starts_with("v\0\0\0\x0c\0\x03\0\0"), "{answer:?}");
}

#[test]
fn a_bad_url_is_refused_without_its_password() {
    let broker = Tape::new().broker(Mode::Record);
    for (url, cause) in [
        ("mysql://app:hunter2@db/shop", "must look like postgres://"),
        ("postgres://app:hunter2/x@db/shop", "write / as %2F"),
        ("postgres://app:hunter2@db?sslmode=maybe", "sslmode"),
        ("", "must look like postgres://"),
    ] {
        let listen = Listen::new().with_broker(broker.clone());
        let error = listen.postgres(url).unwrap_err().to_string();
        assert_mentions(&error, &[cause]);
        assert_omits(error, &["hunter2"]);
    }
}
