//! A recording that would not replay is never saved, and its report names the cause.

use crate::child::{Expect, Log};
use crate::project::Project;

/// The subject has a good cassette, which stays when it begins to depend on its first run.
#[track_caller]
fn refusal_of(subject: &str) -> Log {
    let project = Project::of(subject);
    project.record().passes();
    let good = project.cassette();
    std::fs::remove_file(project.path("marker")).unwrap();
    let log = project.record().env("BUG", "leftover").fails();
    assert_eq!(project.cassette(), good);
    log.says("the recording would not replay, so nothing was written")
}

#[test]
fn another_call_is_a_branch_and_no_value() {
    refusal_of("unsound::branch").says("random").says("tails");
}

#[test]
fn so_is_another_flag() {
    refusal_of("unsound::flag").says("random").says("$.on");
}

#[test]
fn and_one_more_sentence() {
    refusal_of("unsound::sentence").says("Be brief.");
}

#[test]
fn a_test_that_cannot_run_twice_is_shown_failing() {
    let log = refusal_of("unsound::twice").says("can't run twice");
    log.says("the marker is there already");
}

#[test]
fn so_is_an_assertion_on_a_replaced_value() {
    let project = Project::of("unsound::replaced");
    let log = project
        .record()
        .fails()
        .says("a value that the\n  cassette replaces");
    log.says("starts_with(\"tk\")");
    assert!(!project.path("tests").exists());
}

#[test]
fn without_a_rehearsal_the_advice_is_still_safe() {
    let project = Project::of("unsound::unrehearsed");
    project.record().passes();
    project.replay().fails().omits("ignore =");
}
