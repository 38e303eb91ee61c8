//! `RECORD=live`.

use super::suite::Suite;

#[test]
fn live_neither_reads_nor_writes_a_cassette() {
    let mut suite = Suite::of("script");
    suite.set("STEPS", "GET /count; shared ada; once");
    suite
        .test("live")
        .exits(0)
        .says(r#"gave 200 {"count":1}"#)
        .never_says("cassette:");
    assert!(!suite.project.has("tests"));

    suite
        .project
        .write("tests/cassettes/script.json", "no cassette");
    let before = suite.files("");
    suite
        .set("STEPS", "GET /count")
        .test("live")
        .exits(0)
        .says(r#"{"count":2}"#);
    suite
        .set("STEPS", "POST /chat a; panic")
        .test("live")
        .exits(101);
    assert_eq!((suite.files(""), suite.live_calls().len()), (before, 3));
}

#[test]
fn guards_still_hold() {
    let suite = Suite::of("guarded");
    suite.test("live").exits(101).says("read_only");
    assert_eq!(suite.live_calls(), [""; 0]);
}
