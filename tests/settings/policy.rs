//! An entry is bound to the response policy and the provider version that it was recorded under.

use replay_runtime::{BrokerBuilder, ErrorKind, Mode};

use crate::support::messages::{get, ok};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

type Configure = fn(BrokerBuilder) -> BrokerBuilder;

fn recorded_under(configure: Configure) -> Tape {
    let tape = Tape::new().with(configure);
    tape.record([(get("/"), ok(r#"{"a":"1","b":"2"}"#))]);
    tape
}

#[test]
fn each_response_policy_replays_only_under_itself() {
    let policies: [Configure; 8] = [
        |b| b,
        |b| b.redact(["$.a"]),
        |b| b.public(["$.a"]),
        |b| b.drop(["$.a"]),
        |b| b.drop(["$.b"]),
        |b| b.keep(["$.a"]),
        |b| b.filter("one", |_, response| response),
        |b| b.filter("two", |_, response| response),
    ];
    for (then, recorded) in policies.map(recorded_under).iter().enumerate() {
        for (now, policy) in policies.into_iter().enumerate() {
            let run = recorded.with(policy).replay([get("/")]);
            if then == now {
                run.passed();
            } else {
                assert_mentions(run.failed(ErrorKind::PolicyMismatch), &["RECORD=1"]);
            }
        }
    }
}

#[test]
fn the_order_and_repeats_of_selectors_do_not_matter() {
    let tape = recorded_under(|b| b.drop(["$.a", "header:X-Debug"]));
    tape.with(|b| b.drop(["header:x-debug"]).drop(["$.a", "$.a"]))
        .replay([get("/")])
        .passed();
}

#[test]
fn defaults_and_other_settings_are_outside_the_digest() {
    let tape = recorded([(get("/"), ok("{}"))]);
    assert_eq!(tape.cassette().entries()[0].policy_digest(), None);
    let others: Configure = |b| {
        b.ignore(["$.a"])
            .volatile(["$.b"])
            .keep_headers(["date"])
            .ordered(true)
            .max_calls(9)
    };
    tape.with(others).replay([get("/")]).passed();
}

#[test]
fn another_version_is_an_error_of_its_own() {
    let tape = recorded_under(|b| b.version("2025-01"));
    assert_eq!(
        tape.cassette().entries()[0].provider_version(),
        Some("2025-01")
    );
    tape.replay([get("/")]).passed();
    let report = tape
        .with(|b| b.version("2026-06"))
        .replay([get("/")])
        .failed(ErrorKind::VersionMismatch);
    assert_mentions(report, &["2025-01", "2026-06", "RECORD=1"]);
    tape.with(|b| b)
        .replay([get("/")])
        .failed(ErrorKind::VersionMismatch);
}

#[test]
fn recording_again_resolves_a_mismatch_even_when_the_answer_is_the_same() {
    let changes: [Configure; 2] = [|b| b.version("2"), |b| b.drop(["$.absent"])];
    for change in changes {
        let tape = recorded([(get("/"), ok("{}"))]).with(change);
        assert_eq!(tape.round_trip(get("/"), ok("{}")).body(), "{}");
    }
}

#[test]
fn auto_never_serves_an_entry_of_another_policy() {
    let tape = recorded([(get("/"), ok(r#"{"a":"old","b":"old"}"#))]).with(|b| b.drop(["$.a"]));
    let run = tape.play(Mode::Auto, [(get("/"), ok(r#"{"a":"new","b":"new"}"#))]);
    match &run.verdict {
        Ok(_) => assert_eq!(run.texts(), [r#"{"b":"new"}"#]),
        Err(error) => assert_eq!(error.kind(), ErrorKind::PolicyMismatch),
    }
}
