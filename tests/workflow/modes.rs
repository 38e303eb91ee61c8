//! What `RECORD` does.

use serde_json::json;

use crate::child::Expect;
use crate::project::{Project, SCRIPT};

#[test]
fn replay_without_a_cassette_says_how_to_record_and_calls_nothing() {
    let project = Project::new();
    project
        .script("", "try GET /v")
        .fails()
        .says("script.json")
        .says("RECORD=1");
    assert_eq!((project.live_calls(), project.files().len()), (0, 0));
}

#[test]
fn every_spelling_of_a_mode_is_understood() {
    let project = Project::new();
    for (live_calls, record) in (1..).zip(["1", "true", "record", " TRUE ", "Record\n"]) {
        project.script(record, "GET /v").passes();
        assert_eq!(project.live_calls(), live_calls, "{record:?}");
    }
    for replay in ["", " ", "0", "false", "replay", " Replay "] {
        project.script("", "GET /v").env("RECORD", replay).passes();
    }
    assert_eq!(project.live_calls(), 5);
}

#[test]
fn a_misspelt_mode_is_an_error_that_lists_the_valid_ones() {
    let project = Project::new();
    let log = project.script("recrod", "GET /v").fails().says("recrod");
    log.says("replay")
        .says("record")
        .says("auto")
        .says("verify");
    assert_eq!((project.live_calls(), project.files().len()), (0, 0));
}

#[test]
fn recording_again_replaces_the_answer() {
    let project = Project::new();
    project.script("1", "GET /v").passes();
    project.upstream_answers(200, json!({ "v": 2 }));
    project
        .script("", "GET /v")
        .passes()
        .says(r#"gave 200 {"v":1}"#);
    project.script("1", "GET /v").passes();
    project
        .script("", "GET /v")
        .passes()
        .says(r#"gave 200 {"v":2}"#);
    assert_eq!(project.recorded(SCRIPT), ["GET /v"]);
}

#[test]
fn a_write_is_announced_on_one_line_without_nocapture() {
    let project = Project::new();
    let log = project.script("1", "GET /v").passes();
    assert_eq!(
        log.0
            .lines()
            .filter(|line| line.contains("script.json"))
            .count(),
        1,
        "{}",
        log.0
    );
    project.script("", "GET /v").passes().omits("script.json");
}

#[test]
fn auto_adds_the_misses_and_removes_what_is_unused() {
    let project = Project::new();
    project.script("auto", "GET /kept, GET /gone").passes();
    project.upstream_answers(200, json!({ "v": 2 }));

    let log = project.script("auto", "GET /kept, GET /new").passes();
    log.says(r#"/kept gave 200 {"v":1}"#)
        .says(r#"/new gave 200 {"v":2}"#)
        .says("script.json");
    assert_eq!(project.recorded(SCRIPT), ["GET /kept", "GET /new"]);
    assert_eq!(project.live_calls(), 3);
}

#[test]
fn auto_calls_again_for_a_repeat_of_what_it_just_added() {
    let project = Project::new();
    project.script("auto", "GET /v, GET /v").passes();
    project.script("", "GET /v, GET /v").passes();
    assert_eq!(project.live_calls(), 2);
}

#[test]
fn verify_lists_changed_values_and_new_fields_and_writes_nothing() {
    let project = Project::new();
    project.script("1", "GET /v").passes();
    let before = project.files();
    project.upstream_answers(200, json!({ "v": 2, "added": true }));
    project
        .script("verify", "GET /v")
        .passes()
        .says("$.v: 1 → 2")
        .says("$.added");
    assert_eq!((project.live_calls(), project.files()), (2, before));
}

#[test]
fn verify_fails_on_another_status_a_lost_field_and_another_type() {
    let project = Project::new();
    project.script("1", "GET /v").passes();
    let before = project.files();
    for (status, body, change) in [
        (202, json!({ "v": 1 }), "200 → 202"),
        (200, json!({}), "$.v"),
        (200, json!({ "v": "1" }), "$.v"),
    ] {
        project.upstream_answers(status, body);
        project.script("verify", "try GET /v").fails().says(change);
    }
    assert_eq!(project.files(), before);
}

#[test]
fn verify_does_not_send_a_call_that_was_never_recorded() {
    let project = Project::new();
    project.script("1", "").passes();
    project
        .script("verify", "try DELETE /v")
        .fails()
        .says("DELETE");
    assert_eq!(project.live_calls(), 0);
}

#[test]
fn under_trust_a_report_gives_its_commands_with_trust() {
    let project = Project::new();
    let mut run = project.script("", "GET /a");
    run.env("CASSETTE_TRUST_FOLDER", project.path(""));
    run.fails()
        .says("RECORD=1 cargo cassette trust -- cargo test -p");
}
