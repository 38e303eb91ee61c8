//! `read_only`, `verify` and `auto`.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::{Fake, OK, array, bulk};
use crate::rig::{connect, failed, passed, record, run, send, sending};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

fn read_only() -> Tape {
    Tape::new().with(|builder| builder.read_only(true))
}

#[rstest]
fn read_only_keeps_a_write_from_the_server(
    #[values(
        "DEL a",
        "GETDEL a",
        "CONFIG SET a 1",
        "EVAL return(1) 0",
        "MULTI; GET a; DEL a; EXEC"
    )]
    commands: &str,
) {
    let fake = Fake::answering(OK);
    let refused = run(&read_only(), Mode::Record, &fake.url(), sending(commands));
    let (reply, _) = failed(ErrorKind::Admission, refused);
    assert_mentions(reply, &["error", "read_only"]);
    assert_eq!(fake.seen(), [""; 0]);
}

#[test]
fn read_only_allows_reads() {
    let reads = "GET a; CONFIG GET a; EVAL_RO return(1) 0; WATCH a; MULTI; GET a; TTL a; EXEC";
    assert_eq!(
        record(&read_only(), &Fake::answering(OK), sending(reads)),
        "ok"
    );
}

#[rstest]
#[case::another_type("GET a", bulk("1"), ":1\r\n".into())]
#[case::an_error("GET a", bulk("1"), "-WRONGTYPE no\r\n".into())]
#[case::a_lost_field("HGETALL a", array(&["x", "1"]), array(&["y", "1"]))]
fn verify_finds_drift(#[case] command: &str, #[case] then: String, #[case] now: String) {
    let tape = Tape::new();
    record(&tape, &Fake::answering(then), sending(command));
    let url = Fake::answering(now).url();
    let (_, report) = failed(
        ErrorKind::Drift,
        run(&tape, Mode::Verify, &url, sending(command)),
    );
    assert_mentions(report, &[command]);
}

#[test]
fn verify_lets_a_value_change() {
    let tape = Tape::new();
    record(&tape, &Fake::answering(bulk("old")), sending("GET a"));
    let fake = Fake::answering(bulk("new"));
    assert_eq!(
        passed(run(&tape, Mode::Verify, &fake.url(), sending("GET a"))),
        "old"
    );
    assert_eq!(fake.seen(), ["GET a"]);
}

#[test]
fn auto_is_refused() {
    let tape = Tape::new();
    let fake = Fake::answering(OK);
    let (_, verdict) = run(&tape, Mode::Auto, &fake.url(), sending("SET a 1"));
    assert_mentions(verdict.unwrap_err(), &["RECORD=1"]);
    assert_eq!(fake.seen(), [""; 0]);

    record(&tape, &fake, sending("SET a 1"));
    assert_mentions(tape.builder(Mode::Auto).build().unwrap_err(), &["RECORD=1"]);
}

#[test]
fn verify_follows_a_counter_into_keys_and_members_and_not_into_amounts() {
    let counting_from = |id: u32| {
        Fake::start(move |command| match command.starts_with("INCR ") {
            true => format!(":{id}\r\n"),
            false => ":1\r\n".into(),
        })
    };
    let commands = |id| {
        [
            "INCR item:next".to_owned(),
            format!("HSET item:{id} stock 1"),
            format!("SADD items {id}"),
            format!("EXPIRE item:{id} 1"),
            format!("DEL item:{id}"),
        ]
    };
    let calls = |id| {
        move |url: &str| {
            let mut connection = connect(url);
            commands(id).map(|command| send(&mut connection, &command))
        }
    };
    let tape = Tape::new();
    record(&tape, &counting_from(1), calls(1));
    let today = counting_from(7);
    passed(run(&tape, Mode::Verify, &today.url(), calls(1)));
    assert_eq!(today.seen(), commands(7));

    let before = tape.text();
    record(&tape, &counting_from(9), calls(9));
    assert_eq!(tape.text(), before);
}
