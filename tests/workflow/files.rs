//! The cassette on disk: when it changes, who owns it, and what survives other tools.

use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::Value;

use crate::child::Expect;
use crate::project::{Project, SCRIPT};

#[test]
fn two_recordings_from_nothing_are_identical() {
    let (first, second) = (Project::new(), Project::new());
    first.script("1", "GET /a, POST /b").passes();
    // An odd number of earlier calls changes the date, the request id and the latency of each.
    second.script("1", "GET /earlier, panic").fails();
    second.script("1", "GET /a, POST /b").passes();
    assert_eq!(first.read(SCRIPT), second.read(SCRIPT));
}

#[test]
fn other_counters_and_another_order_leave_the_file_untouched() {
    let project = Project::new();
    project
        .script("1", "GET /limited/a, join GET /limited/b & GET /limited/c")
        .passes();
    let before = project.files();
    File::options()
        .write(true)
        .open(project.path(SCRIPT))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();

    project
        .script("1", "join GET /limited/c & GET /limited/b, GET /limited/a")
        .passes();
    assert_eq!((project.live_calls(), project.files()), (6, before));
    assert_eq!(
        fs::metadata(project.path(SCRIPT))
            .unwrap()
            .modified()
            .unwrap(),
        SystemTime::UNIX_EPOCH
    );
}

#[test]
fn two_tests_that_record_to_one_name_are_both_named() {
    for (pair, first, second) in [
        ("same_", "same_first", "same_second"),
        ("case_", "case_lower", "case_upper"),
    ] {
        let project = Project::new();
        let log = project
            .run("1", &format!("names::{pair}"))
            .arg("--test-threads=1")
            .fails();
        let (_, report) = log.0.split_once(&format!("{second} stdout ----")).unwrap();
        assert!(
            report.contains(first) && report.contains(second),
            "{report}"
        );
        assert_eq!(project.files().len(), 1);
    }
}

/// As under nextest, where each test has a process of its own.
#[test]
fn two_tests_in_two_processes_that_record_to_one_name_are_both_named() {
    for (first, second) in [("same_first", "same_second"), ("case_lower", "case_upper")] {
        let project = Project::new();
        let run = |test: &str| project.run("1", &format!("names::{test}"));
        run(first).passes();
        run(first).passes();
        run(second).fails().says(first).says(second);
    }
}

#[test]
fn a_cassette_loads_after_editors_and_formatters() {
    let project = Project::new();
    project.script("1", "GET /v").passes();
    let text = project.read(SCRIPT);
    let sorted: Value = serde_json::from_str(&text).unwrap();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for variant in [
        windows,
        text.replace("  ", "\t"),
        format!("{sorted}"),
        format!("{sorted:#}"),
    ] {
        project.write(SCRIPT, &variant);
        project
            .script("", "GET /v")
            .passes()
            .says(r#"gave 200 {"v":1}"#);
        assert_eq!(project.read(SCRIPT), variant);
    }
}

#[test]
fn an_embedded_body_whose_keys_were_sorted_is_served_as_it_stands() {
    let project = Project::new();
    project.upstream_answers(200, serde_json::json!({ "first": 1, "second": 2 }));
    project.script("1", "GET /v").passes();
    project.write(
        SCRIPT,
        project.read(SCRIPT).replace("\"first\"", "\"third\""),
    );
    project
        .script("", "GET /v")
        .passes()
        .says(r#"{"third":1,"second":2}"#);

    project.write(
        SCRIPT,
        format!(
            "{:#}",
            serde_json::from_str::<Value>(&project.read(SCRIPT)).unwrap()
        ),
    );
    project
        .script("", "GET /v")
        .passes()
        .says(r#"{"second":2,"third":1}"#);
}

#[test]
fn a_damaged_cassette_is_explained_and_recording_replaces_it() {
    let project = Project::new();
    project.script("1", "GET /v").passes();
    let good = project.read(SCRIPT);
    let lines: Vec<&str> = good.split_inclusive('\n').collect();
    let conflict = format!(
        "{}<<<<<<< HEAD\n=======\n>>>>>>> topic\n{}",
        lines[..4].concat(),
        lines[4..].concat()
    );
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
        "0".repeat(64)
    );
    let damaged = [
        (
            lines[..6].concat().trim_end().to_owned(),
            "script.json, line 6",
            "cut short",
        ),
        (conflict, "script.json, line 5", "conflict"),
        (pointer, "script.json", "LFS"),
        (
            good.replace("\"format\": 3", "\"format\": 4"),
            "script.json",
            "format 4",
        ),
    ];
    for (text, place, cause) in damaged {
        project.write(SCRIPT, &text);
        for record in ["", "auto", "verify"] {
            project
                .script(record, "GET /v")
                .fails()
                .says(place)
                .says(cause);
        }
        assert_eq!(project.read(SCRIPT), text);
        project.script("1", "GET /v").passes();
        assert_eq!(project.read(SCRIPT), good);
    }
}

#[test]
fn a_cassette_that_cannot_be_written_fails_the_test() {
    let project = Project::new();
    project.write("tests", "a file where the folder should be");
    project.script("1", "GET /v").fails().says("script.json");
}

const NAMES: &str = "tests/cassettes/workflow/subjects/names";

#[test]
fn a_test_in_mod_aux_has_a_file_that_windows_allows() {
    let project = Project::new();
    project.run("1", "names::aux").passes();
    let portable = format!("{NAMES}/aux_/reserved_on_windows.json");
    assert_eq!(Vec::from_iter(project.files().into_keys()), [portable]);
    project.run("", "names::aux").passes();

    if cfg!(not(windows)) {
        let folder = project.path(NAMES);
        fs::rename(folder.join("aux_"), folder.join("aux")).unwrap();
        project.run("", "names::aux").passes();
    }
}

#[test]
fn a_renamed_test_is_offered_its_old_file() {
    let project = Project::new();
    project.run("1", "names::aux").passes();
    project.run("", "names::unnamed").fails().omits("git mv");

    project.run("1", "names::unnamed").passes();
    let new = format!("{NAMES}/unnamed.json");
    let mut current = new.clone();
    for old in [
        format!("{NAMES}/old_name.json"),
        "tests/cassettes/workflow/unnamed.json".to_owned(),
    ] {
        fs::rename(project.path(&current), project.path(&old)).unwrap();
        project
            .run("", "names::unnamed")
            .fails()
            .says(&format!("git mv {old} {new}"));
        current = old;
    }
}

#[test]
fn a_cassette_with_a_new_name_is_offered_a_file_that_no_test_owns() {
    let project = Project::new();
    project.run("1", "names::case_lower").passes();
    project.script("", "").fails().omits("git mv");

    project.write(
        "tests/cassettes/old script.json",
        project.read("tests/cassettes/login.json"),
    );
    project.script("", "").fails().says(&format!(
        "git mv 'tests/cassettes/old script.json' {SCRIPT}"
    ));
}
