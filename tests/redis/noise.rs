//! A server that has only been started again gives the same file.

use redis::Script;
use rstest::rstest;

use crate::fake::{Fake, OK, array, bulk};
use crate::rig::{connect, record, replay, send, sending};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

fn is_rewritten(command: &str, first: String, second: String) -> bool {
    let tape = Tape::new();
    record(&tape, &Fake::answering(first), sending(command));
    let file = tape.text();
    record(&tape, &Fake::answering(second), sending(command));
    tape.text() != file
}

#[rstest]
#[case("SMEMBERS a", false)]
#[case("KEYS *", false)]
#[case("HGETALL a", false)]
#[case("LRANGE a 0 -1", true)]
fn another_order_rewrites_the_file_only_where_order_has_a_meaning(
    #[case] command: &str,
    #[case] has_meaning: bool,
) {
    let first = array(&["a", "1", "b", "2"]);
    let reordered = array(&["b", "2", "a", "1"]);
    let changed = array(&["b", "2", "a", "3"]);
    assert_eq!(is_rewritten(command, first.clone(), reordered), has_meaning);
    assert!(is_rewritten(command, first, changed));
}

#[test]
fn of_info_only_the_version_rewrites_the_file() {
    let info = |version: u8, uptime: u8| {
        bulk(&format!(
            "# Server\r\nredis_version:{version}\r\nuptime:{uptime}\r\n"
        ))
    };
    assert!(!is_rewritten("INFO", info(7, 1), info(7, 2)));
    assert!(is_rewritten("INFO", info(7, 1), info(8, 1)));
}

/// A server on which every script gives 7, once any has been loaded.
fn scripting(mut is_warm: bool) -> Fake {
    Fake::start(move |command| {
        if command.starts_with("SCRIPT EXISTS") {
            return format!("*1\r\n:{}\r\n", u8::from(is_warm));
        }
        if command.starts_with("SCRIPT") {
            is_warm = command != "SCRIPT FLUSH";
            return OK.into();
        }
        assert!(is_warm, "{command}");
        ":7\r\n".into()
    })
}

#[test]
fn a_cold_script_gives_the_same_file_as_a_warm_one() {
    let script = Script::new("return(7)");
    let by_loading = |url: &str| script.invoke::<u8>(&mut connect(url)).unwrap() == 7;
    let by_eval = |url: &str| {
        let mut connection = connect(url);
        let mut reply = send(&mut connection, &format!("EVALSHA {} 0", script.get_hash()));
        if reply.contains("No matching script") {
            reply = send(&mut connection, "EVAL return(7) 0");
        }
        reply == "int(7)"
    };
    let warm = Tape::new();
    record(&warm, &scripting(true), by_loading);
    for calls in [&by_loading as &dyn Fn(&str) -> bool, &by_eval] {
        let cold = Tape::new();
        assert!(record(&cold, &scripting(false), calls));
        assert_eq!(cold.text(), warm.text());
        assert!(replay(&cold, calls));
    }
}

#[test]
fn a_flushed_script_is_missing_in_replay_too() {
    let script = Script::new("return(7)");
    let calls = |url: &str| {
        let mut connection = connect(url);
        send(&mut connection, "SCRIPT FLUSH");
        let reply = send(&mut connection, &format!("EVALSHA {} 0", script.get_hash()));
        assert_mentions(reply, &["No matching script"]);
        assert_eq!(script.invoke::<u8>(&mut connection).unwrap(), 7);
    };
    let tape = Tape::new();
    record(&tape, &scripting(true), calls);
    replay(&tape, calls);
}

#[test]
fn a_transaction_that_is_added_changes_no_line_of_the_others() {
    let transactions = |keys: &'static [&str]| {
        let tape = Tape::new();
        record(&tape, &Fake::answering(OK.to_owned()), |url| {
            let mut connection = connect(url);
            for key in keys {
                for command in [&format!("WATCH {key}"), "GET a", "UNWATCH"] {
                    send(&mut connection, command);
                }
            }
        });
        tape.text()
    };
    let before = transactions(&["b", "c"]);
    let after = transactions(&["a", "b", "c"]);
    assert_mentions(&before, &["\"conversation\": 1", "\"first_turn\": true"]);
    let (_, entries) = before.split_once("\"entries\": [").unwrap();
    assert!(after.ends_with(entries), "{before}\n{after}");
}
