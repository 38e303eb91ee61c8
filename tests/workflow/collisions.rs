//! Processes that record to one file at the same time.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::child::Expect;
use crate::project::{Project, SCRIPT};

/// Runs `RECORD=auto` for each of `paths`, and lets none end before all have made their call.
/// Gives what each one that failed has printed.
fn record_together(project: &Project, paths: [&str; 4]) -> Vec<String> {
    let start = |path: &str| {
        let mut command = project.script("auto", &format!("GET /first, GET {path}, wait"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "waiting"));
        child
    };
    let mut children: [Child; 4] = paths.map(start);
    for child in &mut children {
        child.stdin = None;
    }
    let outputs = children.map(|child| child.wait_with_output().unwrap());
    let failures = outputs
        .into_iter()
        .filter(|output| !output.status.success());
    failures
        .map(|output| String::from_utf8(output.stderr).unwrap())
        .collect()
}

#[test]
fn with_allow_unused_the_calls_of_four_processes_are_all_kept() {
    let project = Project::new();
    project.write("cassette.toml", "allow_unused = true");
    project.script("1", "GET /first").passes();
    assert!(record_together(&project, ["/a", "/b", "/c", "/d"]).is_empty());
    let mut recorded = project.recorded(SCRIPT);
    recorded.sort();
    assert_eq!(
        recorded,
        ["GET /a", "GET /b", "GET /c", "GET /d", "GET /first"]
    );
    project
        .script("", "GET /first, GET /d, GET /c, GET /b, GET /a")
        .passes();
}

#[test]
fn a_process_that_would_undo_the_recording_of_another_fails() {
    let project = Project::new();
    let failures = record_together(&project, ["/a", "/b", "/c", "/d"]);
    assert_eq!(failures.len(), 3);
    for log in failures {
        assert!(log.contains("another process has added 1 call"), "{log}");
    }
    assert_eq!(project.recorded(SCRIPT).len(), 2);
}

#[test]
fn processes_that_record_the_same_calls_all_pass() {
    let project = Project::new();
    assert!(record_together(&project, ["/a"; 4]).is_empty());
    assert_eq!(project.recorded(SCRIPT), ["GET /first", "GET /a"]);
}
