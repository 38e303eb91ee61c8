//! What counts in a command's key, and what does not.

use std::io::Write;

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;
use uuid::Uuid;

use crate::fake::{Fake, OK, bulk};
use crate::rig::{
    connect, failed, miss, passed, record, replay, run, send, sending, socket, writing,
};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

fn recorded(commands: &str) -> Tape {
    let tape = Tape::new();
    record(&tape, &Fake::answering(OK), sending(commands));
    tape
}

#[test]
fn a_miss_is_an_error_reply_with_the_diff_and_the_connection_goes_on() {
    let tape = recorded("HSET user:1 city Oslo");
    let calls = |url: &str| {
        let mut connection = connect(url);
        ["HSET user:1 city Rome", "PING"].map(|line| send(&mut connection, line))
    };
    let ([reply, pong], report) = failed(ErrorKind::Miss, run(&tape, Mode::Replay, "", calls));
    for text in [reply, report] {
        let diff = r#"city: "Oslo" → "Rome""#;
        assert_mentions(text, &["cassette miss", "redis HSET user:1", diff]);
    }
    assert_mentions(pong, &["PONG"]);
}

#[rstest]
#[case::key("GET a", "GET b")]
#[case::case_of_a_key("GET a", "GET A")]
#[case::key_like_a_url("GET http://a/?x=1&y=2", "GET http://a/?y=2&x=1")]
#[case::command("INCR a", "DECR a")]
#[case::option("SET a 1 EX 60", "SET a 1 PX 60")]
#[case::spelling_of_a_number("SET a 1.0", "SET a 1")]
#[case::order_of_a_list("RPUSH a x y", "RPUSH a y x")]
#[case::repeated_field("HSET a x 1 x 2", "HSET a x 2 x 1")]
#[case::idempotency_key("HSET a idempotency_key 1", "HSET a idempotency_key 2")]
#[case::json_rpc_id(
    r#"RPUSH a {"jsonrpc":"2.0","method":"a","id":1}"#,
    r#"RPUSH a {"jsonrpc":"2.0","method":"a","id":2}"#
)]
#[case::database("GET a", "SELECT 1; GET a")]
#[case::one_too_many("INCR a", "INCR a; INCR a")]
#[case::out_of_a_transaction("MULTI; INCR a; INCR b; EXEC", "INCR a; MULTI; INCR b; EXEC")]
#[case::order_in_a_transaction("MULTI; INCR a; INCR b; EXEC", "MULTI; INCR b; INCR a; EXEC")]
#[case::out_of_a_watch("WATCH a; GET a; UNWATCH", "GET a; WATCH a; UNWATCH")]
#[case::script("EVAL return(1) 0", "EVAL return(2) 0")]
fn a_change_misses(#[case] before: &str, #[case] after: &str) {
    let tape = recorded(before);
    replay(&tape, sending(before));
    miss(&tape, sending(after));
}

#[rstest]
#[case::case_of_a_command("config get a", "CONFIG GET a")]
#[case::order_of_fields("HSET a x 1 y 2", "HSET a y 2 x 1")]
#[case::order_in_a_stream("XADD a MAXLEN ~ 9 * x 1 y 2", "XADD a MAXLEN ~ 9 * y 2 x 1")]
#[case::set_up(
    "GET a",
    "AUTH pw; PING; CLIENT SETNAME web; SELECT 3; SELECT 0; GET a"
)]
#[case::discarded("GET a", "MULTI; INCR a; DISCARD; GET a")]
#[case::information("INFO; GET a", "INFO; INFO; GET a; INFO")]
#[case::no_information("INFO; GET a", "GET a")]
fn a_change_does_not_count(#[case] before: &str, #[case] after: &str) {
    assert_eq!(replay(&recorded(before), sending(after)), "ok");
}

#[test]
fn each_look_at_the_keyspace_counts() {
    miss(
        &recorded("INFO keyspace"),
        sending("INFO keyspace; INFO keyspace"),
    );
}

#[test]
fn the_version_of_resp_counts() {
    miss(&recorded("GET a"), writing("HELLO 3\r\nGET a\r\n"));
}

#[test]
fn pipelining_and_the_choice_of_connection_do_not_count() {
    let tape = Tape::new();
    let replies = record(&tape, &Fake::start(bulk), writing("GET a\r\nGET b\r\n"));
    assert_eq!(replies, bulk("GET a") + &bulk("GET b"));

    let apart = |url: &str| ["GET b", "GET a"].map(|line| sending(line)(url));
    assert_eq!(replay(&tape, apart), ["GET b", "GET a"]);
}

#[test]
fn discard_in_the_place_of_exec_fails() {
    let tape = recorded("MULTI; INCR a; EXEC");
    let discarding = run(&tape, Mode::Replay, "", sending("MULTI; INCR a; DISCARD"));
    assert_mentions(failed(ErrorKind::Unused, discarding).1, &["MULTI INCR"]);
}

#[test]
fn last_commands_that_nobody_waits_for_are_still_sent_and_checked() {
    let leaving = |last: &'static str| {
        move |url: &str| {
            let commands = "INCR a\r\n".repeat(300) + last;
            let mut socket = socket(url);
            socket.write_all(commands.as_bytes()).unwrap();
            socket
        }
    };
    let tape = Tape::new();
    let fake = Fake::answering(OK);
    record(&tape, &fake, leaving("DEL a\r\n"));
    assert_eq!(fake.seen().len(), 301);
    replay(&tape, leaving("DEL a\r\n"));
    miss(&tape, leaving("DEL b\r\n"));
}

#[test]
fn a_generated_id_may_change_but_must_be_used_alike() {
    let locking = |release: fn(Uuid) -> Uuid| {
        let id = Uuid::new_v4();
        let calls = sending(&format!("SET lock {id} NX; GET job:{}", release(id)));
        move |url: &str| calls(url) == format!("GET job:{id}")
    };
    let tape = Tape::new().with(|builder| builder.generated(["uuid"]));
    assert!(record(&tape, &Fake::start(bulk), locking(|id| id)));
    assert!(replay(&tape, locking(|id| id)));
    miss(&tape, locking(|_| Uuid::new_v4()));
}

#[test]
fn members_may_be_declared_unordered() {
    let tape = Tape::new().with(|builder| builder.unordered(["$"]));
    record(&tape, &Fake::answering(OK), sending("SADD a x y"));
    replay(&tape, sending("SADD a y x"));
    miss(&tape, sending("SADD a y z"));
}

#[test]
fn replay_needs_no_url_to_know_the_database_and_the_version() {
    let tape = Tape::new();
    let fake = Fake::answering(OK);
    let url = format!("{}/2?protocol=resp3", fake.url());
    passed(run(&tape, Mode::Record, &url, sending("GET a")));
    assert_eq!(fake.seen(), ["HELLO 3", "SELECT 2", "GET a"]);
    assert_omits(tape.text(), &["127.0.0.1"]);
    assert_eq!(replay(&tape, sending("GET a")), "ok");
}

#[test]
fn a_time_in_message_pack_is_followed() {
    let tape = crate::support::values::generating(&["time"]);
    let set = |at: u64, job: u8| {
        let packed = [
            &b"\x82\xa2at\xcf"[..],
            &at.to_be_bytes(),
            b"\xa3job",
            &[job],
        ]
        .concat();
        move |url: &str| {
            redis::cmd("SET")
                .arg("job")
                .arg(&packed)
                .exec(&mut connect(url))
                .is_ok()
        }
    };
    let now = crate::support::values::now_millis();
    record(&tape, &Fake::answering(OK), set(now, 1));
    assert!(replay(&tape, set(now + 1500, 1)));
    miss(&tape, set(now + 1500, 2));
}
