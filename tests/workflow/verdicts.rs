//! When a test fails, and what it says.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::child::Expect;
use crate::project::{Project, SCRIPT};

fn recorded(steps: &str) -> Project {
    let project = Project::new();
    project.script("1", steps).passes();
    project
}

#[test]
fn a_miss_that_the_code_discards_still_fails_the_test() {
    let project = recorded("GET /known");
    let log = project.script("", "GET /known, try GET /other").fails();
    log.says("/other")
        .says("takes_its_steps")
        .says("script.json")
        .says("RECORD=");
    assert_eq!(project.live_calls(), 1);
}

#[test]
fn the_command_in_a_report_names_the_test_as_the_harness_does() {
    let command = "RECORD=1 cargo test -p replay-workspace -- --ignored --exact subjects::script::takes_its_steps\n";
    Project::new().script("", "GET /v").fails().says(command);
}

#[test]
fn a_miss_is_never_the_expected_panic() {
    let project = recorded("GET /known");
    for subject in ["options::any_panic", "options::expected_panic"] {
        project
            .run("", subject)
            .env("STEPS", "GET /known, panic")
            .passes();
        project
            .run("", subject)
            .env("STEPS", "GET /known, GET /other, panic")
            .fails()
            .says("/other");
    }
}

#[test]
fn an_unused_entry_or_a_missing_cassette_is_never_the_expected_panic() {
    recorded("GET /known")
        .run("", "options::any_panic")
        .env("STEPS", "panic")
        .fails()
        .says("/known");
    Project::new()
        .run("", "options::any_panic")
        .env("STEPS", "panic")
        .fails()
        .says("script.json");
}

#[test]
fn a_test_that_should_panic_is_saved_only_after_the_right_panic() {
    let project = Project::new();
    for steps in ["GET /v", "GET /v, fail"] {
        project
            .run("1", "options::expected_panic")
            .env("STEPS", steps)
            .fails();
        assert!(project.files().is_empty());
    }
    project
        .run("1", "options::expected_panic")
        .env("STEPS", "GET /v, panic")
        .passes();
    assert_eq!(project.recorded(SCRIPT), ["GET /v"]);
}

#[test]
fn an_unused_entry_fails_the_test() {
    recorded("POST /order, POST /receipt")
        .script("", "POST /order")
        .fails()
        .says("/receipt");
}

#[test]
fn the_tests_own_failure_is_shown_instead_of_unused_entries() {
    let project = recorded("POST /order, POST /receipt");
    project
        .script("", "POST /order, panic")
        .fails()
        .says("the test's own panic")
        .omits("/receipt");
    project
        .script("", "POST /order, fail")
        .fails()
        .says("the test's own error")
        .omits("/receipt");
}

#[test]
fn a_miss_is_shown_when_it_makes_the_test_fail_in_another_way() {
    let project = recorded("GET /known");
    for ending in ["panic", "fail"] {
        project
            .script("", &format!("try GET /other, {ending}"))
            .fails()
            .says("script.json")
            .says("/known");
    }
}

#[test]
fn a_recording_that_panics_or_returns_err_leaves_the_old_cassette() {
    let project = recorded("GET /v");
    let before = project.files();
    project.upstream_answers(401, json!("expired"));
    for (record, ending) in [
        ("1", "panic"),
        ("1", "fail"),
        ("auto", "panic"),
        ("auto", "fail"),
    ] {
        project
            .script(record, &format!("GET /new, {ending}"))
            .fails()
            .says("gave 401")
            .says("nothing was written");
        assert_eq!(project.files(), before);
    }
}

#[test]
fn a_recording_that_is_killed_leaves_the_old_cassette() {
    let project = recorded("GET /v");
    let before = project.files();
    project.upstream_answers(401, json!("expired"));
    let mut child = project
        .script("1", "GET /v, hang")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "hanging"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((project.live_calls(), project.files()), (2, before));
}

#[test]
fn no_way_of_failing_saves_a_cassette() {
    let project = Project::new();
    project
        .run("1", "failing::")
        .fails()
        .says(" 0 passed; 6 failed");
    assert!(project.files().is_empty());
}
