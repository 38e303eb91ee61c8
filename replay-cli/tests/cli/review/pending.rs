//! Recordings that have failed.

use super::suite::{KEY, Suite};

const PENDING: &str = "target/cassette-pending";

/// The live calls of `RECORD=auto` with the steps `then`, after a recording of `first` has failed.
#[track_caller]
fn live_after(first: &str, then: &str) -> Vec<String> {
    let mut suite = Suite::of("script");
    suite
        .set("STEPS", &format!("{first}; panic"))
        .test("1")
        .exits(101);
    suite.live_calls();
    suite.set("STEPS", then).test("auto").exits(0);
    let calls = suite.live_calls();
    suite.test("").exits(0);
    calls
}

#[test]
fn a_failed_recording_is_kept_redacted_and_its_answers_are_not_paid_for_twice() {
    let mut suite = Suite::of("chat_cats");
    suite
        .set("EXPECTED", "answer 1")
        .test("1")
        .exits(101)
        .says("kept 2 calls as pending")
        .says("RECORD=auto cargo test");
    assert!(!suite.project.has("tests"));
    let kept = suite.files(PENDING);
    assert!(kept.values().all(|text| !text.contains(KEY)));
    let file = kept
        .keys()
        .find(|path| path.extension().is_some_and(|own| own == "json"));
    suite
        .project
        .run(&format!("show {}", file.unwrap().display()))
        .says("This is answer 2.");
    suite
        .set("EXPECTED", "")
        .test("")
        .exits(101)
        .says("no cassette");
    assert_eq!((suite.files(PENDING), suite.live_calls().len()), (kept, 2));

    suite
        .test("auto")
        .exits(0)
        .says("2 answers came from its pending recording");
    suite.test("").exits(0);
    assert_eq!(suite.live_calls(), [""; 0]);
    assert_eq!(Vec::from_iter(suite.files(PENDING).into_values()), ["*\n"]);
    assert!(
        suite
            .project
            .read("tests/cassettes/cats.json")
            .contains("MODEL_KEY")
    );
}

#[test]
fn so_is_one_that_fails_its_proof() {
    let mut suite = Suite::of("script");
    suite
        .set("STEPS", "POST /chat a; once")
        .test("1")
        .exits(101)
        .says("would not replay")
        .says("as pending");
    suite.set("STEPS", "POST /chat a").test("auto").exits(0);
    assert_eq!(suite.live_calls(), ["POST /chat a"]);
}

#[test]
fn only_what_is_new_or_had_failed_goes_live() {
    assert_eq!(
        live_after(
            "GET /count; POST /chat a",
            "GET /count; POST /chat a; POST /chat b"
        ),
        ["POST /chat b"]
    );
    assert_eq!(
        live_after(
            "POST /chat busy; POST /chat a",
            "POST /chat busy; POST /chat a"
        ),
        ["POST /chat busy"]
    );
    assert_eq!(
        live_after("POST /chat a", "POST /chat a; POST /chat a"),
        ["POST /chat a"]
    );
    assert_eq!(live_after("POST /search a", "POST /search a"), [""; 0]);
}

#[test]
fn a_call_that_made_something_or_got_a_token_is_made_again() {
    for steps in [
        "POST /items",
        "PUT /count",
        "POST /login",
        "POST /add 1",
        "POST /chat a; GET /chat/1",
    ] {
        assert_eq!(live_after(steps, steps).join("; "), steps);
    }
}

#[test]
fn an_answer_that_a_write_may_have_changed_is_not_taken() {
    assert_eq!(
        live_after("POST /chat a; GET /count", "POST /chat b; GET /count"),
        ["POST /chat b", "GET /count"]
    );
    assert_eq!(
        live_after("GET /count; POST /chat a", "POST /chat a; GET /count"),
        ["GET /count"]
    );
    assert_eq!(
        live_after("POST /add 1; POST /chat a", "POST /add 2; POST /chat a"),
        ["POST /add 2", "POST /chat a"]
    );
}

#[test]
fn a_run_that_fails_sooner_loses_no_earlier_answer() {
    let mut suite = Suite::of("script");
    suite
        .set("STEPS", "POST /chat a; POST /chat b; panic")
        .test("1")
        .exits(101);
    suite
        .set("STEPS", "panic")
        .test("1")
        .exits(101)
        .never_says("as pending");
    suite
        .set("STEPS", "POST /chat busy; panic")
        .test("1")
        .exits(101);
    suite
        .set("STEPS", "POST /chat a; panic")
        .test("auto")
        .exits(101)
        .says("To get new ones: RECORD=1");
    suite.live_calls();
    suite
        .set("STEPS", "POST /chat a; POST /chat b")
        .test("auto")
        .exits(0);
    assert_eq!(suite.live_calls(), [""; 0]);
}

#[test]
fn record_takes_nothing_from_it_and_nor_does_auto_under_other_settings() {
    for (mode, settings) in [("1", ""), ("auto", "version = 'two'")] {
        let mut suite = Suite::of("script");
        suite
            .set("STEPS", "POST /chat a; panic")
            .test("1")
            .exits(101);
        suite.project.write("cassette.toml", settings);
        suite.set("STEPS", "POST /chat a").test(mode).exits(0);
        assert_eq!(suite.live_calls().len(), 2);
    }
}

#[test]
fn what_the_scan_refuses_is_not_kept() {
    let mut suite = Suite::of("script");
    let token = crate::support::vendor_token();
    suite
        .set("STEPS", &format!("POST /chat {token}; panic"))
        .test("1")
        .exits(101);
    assert!(suite.files("").values().all(|text| !text.contains(&token)));
}

#[test]
fn accepting_all_replaces_a_cassette_only_once_its_test_passes() {
    let mut suite = Suite::recorded("chat_cats");
    let before = suite.files("tests");
    suite.set("EXPECTED", "answer 3").test("1").exits(101);
    suite
        .review("--accept")
        .exits(1)
        .says("has not passed")
        .says("This is answer 4.");
    assert_eq!(suite.files("tests"), before);

    suite.live_calls();
    suite
        .set("EXPECTED", "")
        .review("--accept")
        .exits(0)
        .says("now passes");
    assert_ne!(suite.files("tests"), before);
    suite.test("").exits(0);
    suite.review("").exits(0).says("nothing to review");
    assert_eq!((suite.marks("cats"), suite.live_calls().len()), (0, 0));
}

#[test]
fn a_rejected_recording_is_gone() {
    let mut suite = Suite::of("script");
    suite
        .set("STEPS", "POST /chat a; panic")
        .test("1")
        .exits(101);
    suite
        .review("--reject")
        .exits(0)
        .says("rejected: 1 cassette");
    suite.set("STEPS", "POST /chat a").test("auto").exits(0);
    assert_eq!(suite.live_calls().len(), 2);
}
