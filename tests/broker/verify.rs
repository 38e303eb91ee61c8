//! `RECORD=verify` finds drift and never writes.

use replay_runtime::{ErrorKind, Mode, Response, TransportError, TransportErrorKind};
use serde_json::json;

use crate::support::messages::{EVENTS, chunked, get, ok, plain};
use crate::support::play::{Run, recorded};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, github, opaque};

fn verify_under(tape: Tape, then: Response, now: Response) -> Run {
    tape.record([(get("/item"), then)]);
    let before = tape.text();
    let run = tape.play(Mode::Verify, [(get("/item"), now)]);
    assert_eq!((run.sent.len(), tape.text()), (1, before));
    run
}

fn verify(then: Response, now: Response) -> Run {
    verify_under(Tape::new(), then, now)
}

fn changes(run: &Run) -> Vec<String> {
    assert!(
        !run.outcome().saved()
            && !run
                .outcome()
                .changes()
                .iter()
                .any(|change| change.is_breaking())
    );
    run.outcome()
        .changes()
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn a_removed_field_a_changed_type_and_a_changed_status_fail() {
    let then = || ok(r#"{"id":1,"tags":[{"name":"a"}]}"#);
    let refused =
        Response::new().with_error(TransportError::new(TransportErrorKind::Refused, "no route"));
    for (now, named) in [
        (ok(r#"{"tags":[{"name":"a"}]}"#), "$.id"),
        (ok(r#"{"id":1,"tags":[{}]}"#), "$.tags[0].name"),
        (ok(r#"{"id":"1","tags":[{"name":"a"}]}"#), "$.id"),
        (ok(r#"{"id":1,"tags":{"name":"a"}}"#), "$.tags"),
        (then().with_status(201), "201"),
        (plain("<html>"), "/item"),
        (refused, "/item"),
    ] {
        assert_mentions(
            verify(then(), now).failed(ErrorKind::Drift),
            &["GET https://api.test/item", named],
        );
    }
}

#[test]
fn changed_values_and_new_fields_pass_and_are_listed() {
    let run = verify(
        ok(r#"{"id":1,"price":5}"#),
        ok(r#"{"price":5.5,"id":1,"colour":"red"}"#),
    );
    assert_eq!(changes(&run).len(), 2);
    assert_mentions(changes(&run).join("\n"), &["$.price: 5 → 5.5", "$.colour"]);
    assert_eq!(
        run.outcome().changes()[0].call(),
        "GET https://api.test/item"
    );
    assert_mentions(run.outcome(), &["$.price", "$.colour"]);
}

#[test]
fn a_list_may_grow_and_shrink() {
    for now in ["[]", r#"[{"id":3}]"#, r#"[{"id":1},{"id":2},{"id":3}]"#] {
        assert!(!changes(&verify(ok(r#"[{"id":1},{"id":2}]"#), ok(now))).is_empty());
    }
}

#[test]
fn the_json_in_each_event_is_compared() {
    let events = |last: &str| {
        chunked(
            EVENTS,
            [
                "data: {\"n\":1}\n\n".to_owned(),
                format!("data: {last}\n\n"),
            ],
        )
    };
    assert_mentions(
        changes(&verify(events(r#"{"n":2}"#), events(r#"{"n":3}"#))).concat(),
        &["$.n"],
    );
    assert_mentions(
        verify(events(r#"{"m":2}"#), events(r#"{"n":2}"#)).failed(ErrorKind::Drift),
        &["$.m"],
    );
}

#[test]
fn a_field_that_had_two_types_in_a_list_may_have_either() {
    let issues = |first, second| ok(json!([{"assignee": first}, {"assignee": second}]));
    assert_eq!(
        changes(&verify(
            issues(json!(null), json!("ada")),
            issues(json!("bob"), json!(null))
        ))
        .len(),
        2
    );
    verify(
        issues(json!("bob"), json!("ada")),
        issues(json!("bob"), json!(7)),
    )
    .failed(ErrorKind::Drift);
}

#[test]
fn a_new_element_at_the_top_of_a_list_is_one_change() {
    assert_eq!(
        changes(&verify(ok("[3,2,1]"), ok("[4,3,2,1]"))),
        ["$[0]: (absent) → 4"]
    );
}

#[test]
fn noise_volatile_fields_and_new_secrets_are_no_change() {
    let answer = |n: u64| {
        let headers = ["date", "x-request-id", "x-ratelimit-remaining", "x-shard"];
        let body = ok(json!({"at": n * 1000, "access_token": opaque(n)}));
        headers.iter().fold(body, |response, name| {
            response.with_header(*name, n.to_string())
        })
    };
    let tape = Tape::new().with(|b| b.volatile(["$.at", "header:x-shard"]));
    assert_eq!(changes(&verify_under(tape, answer(1), answer(20))), [""; 0]);
}

#[test]
fn a_change_never_shows_a_secret() {
    let then = ok(json!({"access_token": null, "note": "", "gone": 1, "url": ""}));
    let now = ok(
        json!({"access_token": opaque(1), "note": github(2), "url": format!("/s/{}", opaque(1))}),
    );
    let report = verify(then, now).verdict.unwrap_err().to_string();
    [opaque(1), github(2)]
        .iter()
        .for_each(|secret| assert_hidden(&report, secret, "the report"));
}

#[test]
fn misses_and_unused_entries_fail_as_in_replay() {
    let tape = recorded([(get("/a"), plain(1))]);
    let run = tape.play(Mode::Verify, [(get("/b"), plain(1))]);
    run.failed(ErrorKind::Miss);
    assert_eq!(run.sent, []);
    tape.play(Mode::Verify, []).failed(ErrorKind::Unused);
    assert_omits(tape.text(), &["/b"]);
}

#[test]
fn a_member_that_only_some_items_have_is_gone_only_if_none_has_it() {
    let verdict = |today: &str| {
        let tape = Tape::new();
        tape.record([(get("/"), ok(r#"[{"id":1,"push":1},{"id":2,"fork":1}]"#))]);
        tape.play(Mode::Verify, [(get("/"), ok(today))])
            .verdict
            .map(drop)
            .map_err(|error| error.kind())
    };
    assert_eq!(verdict(r#"[{"id":3,"fork":1},{"id":4,"push":1}]"#), Ok(()));
    assert_eq!(
        verdict(r#"[{"id":3,"fork":1},{"id":4}]"#),
        Err(ErrorKind::Drift)
    );
    assert_eq!(
        verdict(r#"[{"id":3,"fork":1},{"push":1}]"#),
        Err(ErrorKind::Drift)
    );
}
