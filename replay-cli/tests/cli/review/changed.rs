//! Requests that have changed since they were recorded.

use super::suite::{KEY, Suite};
use crate::support::vendor_token;

pub(super) const EDITED: &str = "You are a guide. Never lie. Never guess.";

#[test]
fn a_new_sentence_is_one_question_and_no_live_call() {
    let mut suite = Suite::recorded("chat");
    let before = suite.files("");
    suite.set("PROMPT", EDITED);
    let missed = suite.test("").exits(101).says("cargo cassette review");
    let report = missed.stdout.split("cassette miss").nth(1).unwrap();
    assert!(
        report
            .split("\n\n")
            .next()
            .unwrap()
            .contains("RECORD=1 cargo test"),
        "{report}"
    );
    let asked = suite
        .review("")
        .exits(1)
        .says("[1/1]")
        .says("6 calls in 3 cassettes");
    asked.says("{+Never lie. +}").says("--accept");
    suite
        .review("--reject")
        .exits(0)
        .says("rejected: 3 cassettes");
    assert_eq!(suite.files(""), before);

    suite
        .review("--accept")
        .exits(0)
        .says("accepted: 3 cassettes");
    suite.test("").exits(0);
    suite.review("").exits(0).says("nothing to review");
    assert_eq!(suite.live_calls(), [""; 0]);
    assert!(suite.files("").values().all(|text| !text.contains(KEY)));
    suite
        .set("PROMPT", "You are a guide. Never guess.")
        .test("")
        .exits(101);
}

#[test]
fn the_mark_is_listed_and_lasts_until_the_call_is_recorded_again() {
    let mut suite = Suite::of("script");
    suite.set("STEPS", "call ada; call bob").test("1").exits(0);
    suite
        .set("STEPS", "call ada; call cy")
        .review("--accept")
        .exits(0);
    let file = "tests/cassettes/script.json";
    let listed = suite.project.run(&format!("list {file}")).exits(0).stdout;
    assert_eq!(listed.matches("(accepted, not recorded)").count(), 1);
    assert!(suite.project.read(file).contains("hello bob"));

    suite.project.run(&format!("scrub {file}")).exits(0);
    suite
        .set("STEPS", "call ada; call cy; call di")
        .test("auto")
        .exits(0);
    assert_eq!(suite.marks("script"), 1);
    // The new answer is the same as the old.
    suite.project.edit(file, "hello bob", "hello cy");
    suite.test("1").exits(0);
    assert_eq!(suite.marks("script"), 0);
}

#[test]
fn made_up_values_keep_their_placeholders_and_new_ones_are_learned() {
    let mut suite = Suite::of("chat_cats");
    suite
        .set("PROMPT", "Your folder is {nonce}. Never guess.")
        .test("1")
        .exits(0);
    suite.set("PROMPT", "Be brief. Your folder is {nonce}. Never guess.");
    suite
        .review("--accept")
        .exits(0)
        .says("{+Be brief. +}")
        .never_says("[-");
    suite.test("").exits(0);
    suite.set(
        "PROMPT",
        "Be brief. Your folder is {nonce}. Never guess. It is {now}.",
    );
    suite.review("--accept").exits(0).says("It is GENERATED_");
    suite.test("").exits(0);
}

#[test]
fn an_echoed_id_stays_free() {
    let rpc = |id, word| {
        format!(r#"POST /rpc {{"jsonrpc":"2.0","id":"{id}","method":"say","params":["{word}"]}}"#)
    };
    let mut suite = Suite::of("script");
    suite.set("STEPS", &rpc("one", "hi")).test("1").exits(0);
    suite
        .set("STEPS", &rpc("two", "bye"))
        .review("--accept")
        .exits(0);
    suite
        .set("STEPS", &rpc("three", "bye"))
        .test("")
        .exits(0)
        .says(r#"gave 200 {"id":"three""#);
}

#[test]
fn an_edit_to_one_test_is_a_question_of_its_own() {
    let mut suite = Suite::recorded("chat");
    suite.set("PROMPT", EDITED).set("DOGS", " In French.");
    suite
        .review("")
        .exits(1)
        .says("[1/2] Changed requests in 3")
        .says("[2/2] Changed requests in tests/cassettes/dogs.json");
}

#[test]
fn a_lost_credential_is_shown_with_the_edit() {
    let mut suite = Suite::recorded("chat_cats");
    suite.set("PROMPT", EDITED).set("NO_LOGIN", "1");
    suite.review("").exits(1).says("header:authorization");
}

#[test]
fn what_is_no_edit_is_never_accepted() {
    let mut suite = Suite::of("script");
    suite
        .set("STEPS", "POST /chat a; GET /count")
        .test("1")
        .exits(0);
    let before = suite.files("");
    suite.live_calls();
    for steps in [
        "POST /chat b; GET /count; GET /count",
        "POST /chat b",
        "POST /items a; GET /count",
        "GET /count; POST /chat b",
        "POST /chat b; GET /count; panic",
    ] {
        suite
            .set("STEPS", steps)
            .review("--accept")
            .exits(1)
            .says("old answers can't satisfy");
        assert_eq!(suite.files(""), before, "{steps}");
    }
    suite.set("STEPS", "POST /chat a; GET /count; panic");
    suite
        .review("--accept")
        .exits(1)
        .says("the test's own panic");
    assert_eq!(suite.live_calls(), [""; 0]);
}

#[test]
fn a_secret_in_a_changed_request_is_replaced_or_refused() {
    let mut suite = Suite::recorded("chat_cats");
    suite
        .set("PROMPT", "Your key is {key}.")
        .review("--accept")
        .exits(0);
    suite.test("").exits(0);
    suite.set("PROMPT", &format!("Use {} too.", vendor_token()));
    suite.review("--accept").never_says(&vendor_token());
    for text in suite.files("").values() {
        assert!(
            !text.contains(KEY) && !text.contains(&vendor_token()),
            "{text}"
        );
    }
}

#[test]
fn a_shared_set_up_is_reviewed_with_its_test() {
    let mut suite = Suite::of("script");
    suite.set("STEPS", "shared ada; call x").test("1").exits(0);
    suite
        .set("STEPS", "shared bob; call y")
        .review("--accept")
        .exits(0)
        .says("set_up.json");
    assert_eq!((suite.marks("set_up"), suite.marks("script")), (1, 1));
    suite.test("").exits(0);
}

#[test]
fn a_review_stays_offline_whatever_record_says() {
    let mut suite = Suite::recorded("chat_cats");
    suite
        .set("PROMPT", EDITED)
        .set("RECORD", "1")
        .review("--accept")
        .exits(0);
    assert_eq!((suite.marks("cats"), suite.live_calls().len()), (2, 0));
}

#[test]
fn an_entry_of_an_older_format_can_be_accepted_and_the_others_still_answer() {
    for format in [1, 2] {
        let mut suite = Suite::of("script");
        suite.set("STEPS", "call ada; call bob").test("1").exits(0);
        let older = format!("\"format\": {format}");
        suite
            .project
            .edit("tests/cassettes/script.json", "\"format\": 3", &older);
        suite
            .set("STEPS", "call ada; call cy")
            .review("--accept")
            .exits(0);
        assert_eq!(suite.marks("script"), 1);
        suite.test("").exits(0);
    }
}

#[test]
fn a_program_under_exec_is_kept_pending_and_reviewed_too() {
    let mut suite = Suite::of("program");
    let exec = "exec api.json --";
    suite
        .set("EXPECTED", "more")
        .set("RECORD", "1")
        .around(exec)
        .exits(101)
        .says("1 call as pending");
    suite
        .set("EXPECTED", "")
        .set("RECORD", "auto")
        .around(exec)
        .exits(0);
    suite
        .set("RECORD", "")
        .set("PROMPT", EDITED)
        .around(exec)
        .exits(101);
    let review = format!(
        "review --accept -- {} {exec}",
        env!("CARGO_BIN_EXE_cargo-cassette")
    );
    suite.around(&review).exits(0).says("{+Never lie. +}");
    suite.around(exec).exits(0);
    assert_eq!(suite.live_calls().len(), 1);
}
