//! Which cassette gets a call.

use crate::child::Expect;
use crate::project::Project;

const A: &str = "tests/cassettes/a.json";
const B: &str = "tests/cassettes/b.json";

#[test]
fn tasks_and_threads_of_32_parallel_tests_each_reach_their_own_cassette() {
    let project = Project::new();
    project
        .run("1", "parallel::")
        .arg("--test-threads=32")
        .passes()
        .says("32 passed");
    assert_eq!((project.files().len(), project.live_calls()), (32, 32 * 4));

    project
        .run("", "parallel::")
        .arg("--test-threads=32")
        .passes()
        .says("32 passed");
    assert_eq!(project.live_calls(), 32 * 4);
}

#[test]
fn a_static_in_process_client_uses_the_cassette_of_the_test_that_calls() {
    let project = Project::new();
    for record in ["1", ""] {
        project
            .run(record, "survivors::static_middleware::")
            .arg("--test-threads=1")
            .passes();
    }
    assert_eq!(project.recorded(A), ["GET /from-a"]);
    assert_eq!(project.recorded(B), ["GET /from-b"]);
    assert_eq!(project.live_calls(), 2);
}

#[test]
fn a_static_client_aimed_at_the_listener_of_an_ended_test_fails_and_never_goes_live() {
    let project = Project::new();
    project
        .run("1", "survivors::static_proxied::")
        .arg("--test-threads=1")
        .fails()
        .says("1 passed; 1 failed");
    assert_eq!(project.files().into_keys().collect::<Vec<_>>(), [A]);
    assert_eq!(project.recorded(A), ["GET /from-a"]);
    assert_eq!(project.live_calls(), 1);
}

#[test]
fn a_task_that_outlives_its_test_is_refused() {
    let project = Project::new();
    for record in ["1", "auto", ""] {
        project
            .run(record, "survivors::late_task::")
            .arg("--test-threads=1")
            .passes()
            .says("2 passed");
    }
    assert_eq!(
        (
            project.recorded(A).len(),
            project.recorded(B).len(),
            project.live_calls()
        ),
        (0, 0, 0)
    );
}
