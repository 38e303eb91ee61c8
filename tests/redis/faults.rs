//! Messages that break the protocol or its limits, and commands that can't be recorded.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::{Fake, OK};
use crate::rig::{failed, record, run, sending, writing};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

#[rstest]
#[case::count(b"*x\r\n")]
#[case::negative_length(b"*1\r\n$-5\r\n")]
#[case::overflow(b"*1\r\n$99999999999999999999999\r\n")]
#[case::not_a_string(b"*1\r\n:1\r\n")]
#[case::too_long(b"*1\r\n$1\r\nabc\r\n")]
#[case::tls(b"\x16\x03\x01\x02\x00")]
#[case::http(b"POST / HTTP/1.1\r\n\r\nFLUSHALL\r\n")]
fn a_malformed_command_fails_the_test_and_ends_the_connection(#[case] bytes: &[u8]) {
    let fake = Fake::answering(OK);
    let refused = run(&Tape::new(), Mode::Record, &fake.url(), writing(bytes));
    let (replies, report) = failed(ErrorKind::Uninspectable, refused);
    assert_mentions(report, &["broken the Redis protocol"]);
    assert!(replies.starts_with("-ERR Protocol error: "), "{replies}");
    assert_eq!(replies.lines().count(), 1);
    assert_eq!(fake.seen(), [""; 0]);
}

#[test]
fn half_a_command_is_not_sent() {
    let fake = Fake::answering(OK);
    assert_eq!(
        record(&Tape::new(), &fake, writing("*2\r\n$3\r\nDEL\r\n$2\r\na")),
        ""
    );
    assert_eq!(fake.seen(), [""; 0]);
}

#[rstest]
#[case("*1\r\n$999999999\r\n", "128 MiB")]
#[case("*999999999\r\n", "values")]
fn an_oversized_command_is_refused_by_its_header(#[case] header: &str, #[case] limit: &str) {
    let url = Fake::answering(OK).url();
    let refused = run(&Tape::new(), Mode::Record, &url, writing(header));
    let (reply, report) = failed(ErrorKind::Limit, refused);
    assert_mentions(reply, &["-ERR", limit]);
    assert_mentions(report, &[limit]);
}

#[rstest]
#[case::http("HTTP/1.1 400 Bad Request\r\n".into(), ErrorKind::Uninspectable, "not RESP")]
#[case::cluster("-MOVED 1 127.0.0.1:1\r\n".into(), ErrorKind::Uninspectable, "Cluster")]
#[case::large("$999999999\r\n".into(), ErrorKind::Limit, "128 MiB")]
#[case::deep("*1\r\n".repeat(1000), ErrorKind::Limit, "nesting")]
fn a_bad_reply_fails_the_test(#[case] reply: String, #[case] kind: ErrorKind, #[case] cause: &str) {
    let url = Fake::answering(reply).url();
    let (reply, report) = failed(
        kind,
        run(&Tape::new(), Mode::Record, &url, sending("GET a")),
    );
    assert_mentions(reply, &["error", cause]);
    assert_mentions(report, &[cause]);
}

#[rstest]
fn what_cannot_be_recorded_is_refused(
    #[values("CLUSTER SLOTS", "MONITOR", "CLIENT TRACKING ON", "CLIENT REPLY OFF")] command: &str,
) {
    let url = Fake::answering(OK).url();
    let refused = run(&Tape::new(), Mode::Record, &url, sending(command));
    let (reply, _) = failed(ErrorKind::Uninspectable, refused);
    assert_mentions(reply, &["can't be recorded"]);
}

#[test]
fn an_edit_that_leaves_no_reply_is_explained() {
    let tape = Tape::new();
    record(&tape, &Fake::answering(":7\r\n"), sending("GET a"));
    let edited = tape.edited(r#""value""#, r#""worth""#);
    let (_, report) = failed(
        ErrorKind::Corrupt,
        run(&edited, Mode::Replay, "", sending("GET a")),
    );
    assert_mentions(report, &["no Redis reply"]);
}
