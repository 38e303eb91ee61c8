//! What each mode sends, and what it writes.

use replay_runtime::{ErrorKind, Mode};

use crate::support::messages::{get, ok, plain};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

#[test]
fn a_mode_is_read_in_any_case_and_spacing() {
    for (mode, words) in [
        (
            Mode::Replay,
            &["", "  ", "0", "false", "FALSE", "replay"][..],
        ),
        (Mode::Record, &["1", " 1\r\n", "true", "True", "record"]),
        (Mode::Auto, &["auto", "AUTO "]),
        (Mode::Verify, &["verify", "\tVerify"]),
    ] {
        words
            .iter()
            .for_each(|word| assert_eq!(word.parse::<Mode>().unwrap(), mode, "{word:?}"));
        assert_eq!(mode.to_string().parse::<Mode>().unwrap(), mode);
    }
}

#[test]
fn a_misspelt_mode_lists_the_valid_ones() {
    let error = "recrod".parse::<Mode>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Settings);
    assert_mentions(error, &["recrod", "replay", "record", "auto", "verify"]);
}

#[test]
fn recording_again_replaces_the_answer_and_drops_other_entries() {
    let tape = recorded([(get("/v"), plain(1)), (get("/gone"), plain("x"))]);
    let run = tape.record([(get("/v"), plain(2))]);
    assert!(run.outcome().saved());
    assert_eq!(tape.replay([get("/v")]).texts(), ["2"]);
    assert_eq!(tape.cassette().entries().len(), 1);
}

#[test]
fn a_replay_never_writes() {
    let tape = recorded([(get("/v"), plain(1))]).edited("\n", "\r\n");
    let before = tape.text();
    let run = tape.replay([get("/v")]);
    assert_eq!(
        (run.outcome().saved(), run.outcome().to_string()),
        (false, String::new())
    );
    tape.replay([get("/other")]).failed(ErrorKind::Miss);
    assert_eq!(tape.text(), before);
}

#[test]
fn auto_adds_the_misses_and_removes_what_was_not_used() {
    let tape = recorded([(get("/kept"), plain("old")), (get("/unused"), plain("old"))]);
    let run = tape.play(
        Mode::Auto,
        [(get("/new"), plain("new")), (get("/kept"), plain("new"))],
    );
    assert_eq!(
        (run.texts(), run.sent),
        (vec!["new".to_owned(), "old".to_owned()], vec![get("/new")])
    );
    assert_eq!(
        tape.replay([get("/new"), get("/kept")]).texts(),
        ["new", "old"]
    );
    assert_omits(tape.text(), &["/unused"]);
}

#[test]
fn an_entry_that_auto_just_added_counts_as_used() {
    let tape = Tape::new();
    assert_eq!(
        tape.play(Mode::Auto, [(get("/n"), plain(1)), (get("/n"), plain(2))])
            .texts(),
        ["1", "2"]
    );
    assert_eq!(tape.replay([get("/n"), get("/n")]).texts(), ["1", "2"]);
}

#[test]
fn an_unchanged_cassette_is_not_written_again() {
    let calls = [(get("/a"), ok("[1]")), (get("/b"), plain(2))];
    let tape = recorded(calls.clone()).edited("\n", "\r\n");
    let before = tape.text();
    for mode in [Mode::Record, Mode::Auto] {
        assert!(!tape.play(mode, calls.clone()).outcome().saved(), "{mode}");
        assert_eq!(tape.text(), before);
    }
}

#[test]
fn a_test_with_no_calls_gets_a_cassette_too() {
    let tape = Tape::new();
    assert_mentions(tape.record([]).outcome(), &["0 calls", "not routed"]);
    assert_mentions(tape.replay([]).outcome(), &["no calls", "`intercept`"]);
    assert_eq!(tape.cassette().entries().len(), 0);
    tape.replay([]).passed();
    tape.replay([get("/")]).failed(ErrorKind::Miss);
}

#[test]
fn a_run_with_no_calls_never_empties_a_cassette() {
    let tape = recorded([(get("/a"), plain(1)), (get("/b"), plain(2))]);
    let before = tape.text();
    for mode in [Mode::Record, Mode::Auto] {
        let report = tape.play(mode, []).failed(ErrorKind::Unused);
        assert_mentions(report, &["made no calls", "delete the file"]);
        assert_eq!(tape.text(), before);
    }
}

#[test]
fn a_run_with_no_calls_keeps_what_another_has_recorded_meanwhile() {
    let tape = Tape::new();
    let idle = tape.broker(Mode::Record);
    tape.record([(get("/a"), plain(1))]);
    assert_eq!(idle.finish().unwrap_err().kind(), ErrorKind::Unused);
    tape.replay([get("/a")]).passed();
}

#[test]
fn only_what_changed_in_meaning_is_rewritten() {
    let counted = |body: &str, left: u8| {
        ok(body).with_header("x-ratelimit-remaining", format!("left-{left}"))
    };
    let tape = recorded([
        (get("/same"), counted("1", 9)),
        (get("/changed"), counted("1", 8)),
    ]);
    tape.record([
        (get("/same"), counted("1", 7)),
        (get("/changed"), counted("2", 6)),
    ]);
    assert_mentions(tape.text(), &["left-9", "left-6"]);
}

#[test]
fn answers_to_one_key_in_another_order_are_a_change() {
    let tape = recorded([(get("/job"), plain("queued")), (get("/job"), plain("done"))]);
    tape.record([(get("/job"), plain("done")), (get("/job"), plain("queued"))]);
    assert_eq!(
        tape.replay([get("/job"), get("/job")]).texts(),
        ["done", "queued"]
    );
}

#[test]
fn a_recording_replaces_an_answer_that_changed_only_in_its_bytes() {
    let tape = recorded([(get("/"), ok(r#"{"a":1,"b":2}"#))]);
    for body in [
        r#"{"b":2,"a":1}"#,
        r#"{"b": 2, "a": 1}"#,
        r#"{"b": 2.0, "a": 1}"#,
    ] {
        assert_eq!(tape.round_trip(get("/"), ok(body)).body(), body);
    }
}
