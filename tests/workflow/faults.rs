//! One injected fault, as `CASSETTE_FAULT` asks for it. `.ci/steps/faults` makes whole sweeps.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use replay_runtime::__cli::{Answer, Event};
use rstest::rstest;

use crate::child::{Expect, Log};
use crate::project::Project;

/// Records `recorded`, and then takes `steps` with a fault, offline and without writing.
#[track_caller]
fn replay(recorded: &str, fault: &str, steps: &str) -> Log {
    let project = Project::new();
    project.script("1", recorded).passes();
    let files = project.files();
    let live_calls = project.live_calls();
    let mut script = project.script("", steps);
    let log = script.env("CASSETTE_FAULT", fault).passes();
    assert_eq!(project.files(), files);
    assert_eq!(project.live_calls(), live_calls);
    log
}

#[rstest]
#[case("500", "gave 500")]
#[case("503", "gave 503 Service Unavailable")]
#[case("429", "gave 429 Too Many Requests")]
#[case("malformed", "gave 200 {\"malformed")]
fn only_the_planned_call_gets_the_fault(#[case] fault: &str, #[case] answer: &str) {
    let steps = "GET /a, GET /b, GET /c";
    replay(steps, &format!("2:{fault}"), steps)
        .says(r#"GET /a gave 200 {"v":1}"#)
        .says(&format!("GET /b {answer}"))
        .says(r#"GET /c gave 200 {"v":1}"#);
}

#[rstest]
fn a_broken_call_fails_once_and_its_retry_gets_the_recorded_answer(
    #[values("refused", "lost", "cut-short", "timed-out")] fault: &str,
) {
    let log = replay("POST /a", &format!("1:{fault}"), "try POST /a, POST /a");
    assert_eq!(log.0.matches(r#"POST /a gave 200 {"v":1}"#).count(), 1);
}

#[test]
fn a_lasting_fault_meets_every_retry() {
    let log = replay("GET /a", "1:503:always", "GET /a, GET /a, GET /a");
    assert_eq!(log.0.matches("GET /a gave 503").count(), 3);
}

#[test]
fn after_the_fault_a_new_call_is_refused_and_neither_it_nor_a_skipped_one_is_a_miss() {
    replay("GET /a, GET /b", "1:500", "GET /a, try POST /alert").omits("/alert gave");
}

#[test]
fn before_the_fault_a_new_call_is_a_miss() {
    let project = Project::new();
    project.script("1", "GET /a").passes();
    let mut script = project.script("", "try GET /new, GET /a");
    script.env("CASSETTE_FAULT", "1:500").fails().says("/new");
}

#[rstest]
#[case("1", "1:lost", "works only in replay")]
#[case("", "1:gone", "The faults are: refused, lost")]
#[case("", "0:lost", "is no fault")]
fn a_fault_that_cannot_be_injected_is_refused(
    #[case] record: &str,
    #[case] fault: &str,
    #[case] report: &str,
) {
    let project = Project::new();
    project.script("1", "GET /a").passes();
    let mut script = project.script(record, "GET /a");
    script.env("CASSETTE_FAULT", fault).fails().says(report);
    assert_eq!(project.live_calls(), 1);
}

#[test]
fn an_accepted_finding_must_name_a_kind() {
    let project = Project::new();
    project.write("cassette.toml", "accept_findings = ['unsafe_retry POST']");
    let mut script = project.script("1", "GET /a");
    script.fails().says("Did you mean `unsafe-retry`?");
}

#[test]
fn a_run_logs_each_answer_and_ends_once_its_log_is_removed() {
    let project = Project::new();
    project.script("1", "POST /a").passes();
    let log = project.path("log");
    let mut script = project.script("", "try POST /a, POST /a, try GET /new, wait");
    script
        .env("CASSETTE_FAULT", "1:lost")
        .env("CASSETTE_FAULT_LOG", &log);
    let mut child = script
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "waiting"));

    let mut answers = Vec::new();
    for line in project.read("log").lines() {
        if let Event::Call(call) = Event::parse(line.as_bytes()).unwrap() {
            answers.push(call.answer);
        }
    }
    let lost = Answer::Injected {
        has_effect: true,
        is_evident: true,
    };
    assert_eq!(answers, [lost, Answer::Recorded, Answer::Unrecorded]);

    // With its input open, the script would wait for ever.
    let _input = child.stdin.take();
    std::fs::remove_file(log).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(101));
}
