//! No password or token of a command or a reply is stored.

use replay_runtime::Mode;
use rstest::rstest;

use crate::fake::{Fake, OK, array, bulk};
use crate::rig::{connect, record, replay, run, send, sending};
use crate::support::tape::Tape;
use crate::support::tokens::{assert_hidden, github, opaque};

#[rstest]
fn a_secret_argument_is_not_stored_and_may_change(
    #[values(
        "AUTH SECRET; GET a",
        "HELLO 2 AUTH ada SECRET; GET a",
        "SET api_key SECRET EX 60",
        "SETEX user:1:access_token 60 SECRET",
        "MSET a 1 password SECRET",
        "HSET user:1 name Ada password SECRET",
        "XADD logins * token SECRET",
        r#"RPUSH jobs {"password":"SECRET"}"#,
        "MULTI; HSET user:1 password SECRET; EXEC",
        "CONFIG SET requirepass SECRET",
        "ACL SETUSER ada on >SECRET"
    )]
    commands: &str,
) {
    let with = |seed| sending(&commands.replace("SECRET", &opaque(seed)));
    let tape = Tape::new();
    let fake = Fake::answering(OK);
    record(&tape, &fake, with(1));
    assert!(fake.seen().concat().contains(&opaque(1)));
    assert_hidden(tape.contents(), &opaque(1), commands);
    replay(&tape, with(2));
}

#[rstest]
#[case("GET api_key", bulk(&opaque(1)))]
#[case("MGET a api_key", array(&["1", &opaque(1)]))]
#[case("HGET user:1 password", bulk(&opaque(1)))]
#[case("HMGET user:1 name password", array(&["Ada", &opaque(1)]))]
#[case("HGETALL user:1", array(&["password", &opaque(1)]))]
#[case("CONFIG GET requirepass", array(&["requirepass", &opaque(1)]))]
#[case("LPOP jobs", bulk(&format!(r#"{{"access_token":"{}"}}"#, opaque(1))))]
fn a_secret_in_a_reply_is_not_stored(#[case] command: &str, #[case] reply: String) {
    let tape = Tape::new();
    record(&tape, &Fake::answering(reply), sending(command));
    assert_hidden(tape.contents(), &opaque(1), command);
    assert!(replay(&tape, sending(command)).contains("REDACTED"));
}

#[test]
fn a_token_that_was_read_can_be_part_of_a_key() {
    let calls = |url: &str| {
        let mut connection = connect(url);
        let token = send(&mut connection, "HGET user:1 session_token");
        send(&mut connection, &format!("DEL session:{token}"));
    };
    let tape = Tape::new();
    record(&tape, &Fake::answering(bulk(&opaque(1))), calls);
    assert_hidden(tape.contents(), &opaque(1), "a key");
    replay(&tape, calls);
}

#[test]
fn a_vendors_token_under_no_name_never_reaches_the_file() {
    let tape = Tape::new();
    let url = Fake::answering(array(&[&github(1)])).url();
    let calls = sending("LRANGE notes 0 -1");
    let (_, verdict) = run(&tape, Mode::Record, &url, calls);
    match verdict {
        Ok(_) => assert_hidden(tape.contents(), &github(1), "a list"),
        Err(_) => assert!(tape.is_blank()),
    }
}
