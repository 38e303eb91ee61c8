//! A replay gets the variables and the clock that its test needs.

use crate::child::Expect;
use crate::project::Project;

const KEY: &str = "vk4Tq8Zr2Lm9Xw5Bn7Cd3Fg6Hj1";

#[test]
fn a_variable_that_held_a_secret_is_set_where_it_is_unset() {
    for subject in ["secrets::own_key", "secrets::signed_with_own_key"] {
        let project = Project::of(subject);
        let log = project.record().env("VENDOR_API_KEY", KEY).passes();
        log.says("set where unset: VENDOR_API_KEY")
            .omits("clock starts")
            .omits(KEY);
        assert!(!project.cassette().contains(KEY));
        project.replay().passes();
        project.replay().env("VENDOR_API_KEY", "").passes();
        project.replay().env("VENDOR_API_KEY", KEY).passes();
    }
}

#[test]
fn a_login_that_the_test_never_used_is_not_named() {
    let project = Project::of("secrets::own_key");
    let mut record = project.record();
    record.env("QUEUE_URL", "amqp://ada:Zr2Lm9Xw5Bn7@queue.corp.test");
    record.env("VENDOR_API_KEY", KEY).passes();
    assert!(project.cassette().contains("VENDOR_API_KEY"));
    assert!(!project.cassette().contains("QUEUE_URL"));
}

#[test]
fn a_test_that_needs_the_real_value_is_told_so() {
    let project = Project::of("secrets::parsed_key");
    let log = project.record().env("VENDOR_API_KEY", KEY).fails();
    log.says("only with the real value of VENDOR_API_KEY")
        .omits(KEY);
}

#[test]
fn a_cassette_sets_a_variable_to_nothing_that_runs() {
    let project = Project::of("secrets::own_key");
    project.record().env("VENDOR_API_KEY", KEY).passes();
    let file = project.path("tests/cassettes/rehearsal/subjects/secrets/own_key.json");
    let edited = project
        .cassette()
        .replace("\"REDACTED_VENDOR_API_KEY\"", "\"/bin/sh\"");
    std::fs::write(file, edited).unwrap();
    project.replay().fails().says("its value is a placeholder");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the clock is moved only on Linux")]
fn a_date_that_follows_the_clock_is_learned_a_year_on() {
    let log = Project::of("clock::due_date").holds(&["week"]);
    log.says("date, now + 14 d").omits("clock starts");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the clock is moved only on Linux")]
fn a_test_that_compares_an_answer_with_its_clock_replays_at_the_recorded_time() {
    let project = Project::of("clock::created_at");
    project.holds(&[]).says("clock starts at this recording");

    // The same recording, made in 2020.
    let mut cassette: serde_json::Value = serde_json::from_str(&project.cassette()).unwrap();
    cassette["clock"] =
        serde_json::json!({"start": "2020-09-13T12:26:40Z", "end": "2020-09-13T12:26:45Z"});
    let answer = serde_json::json!({"json": {"created_at": 1_600_000_003_000_u64}});
    cassette["entries"][0]["response"]["chunks"][0] = answer;
    let file = project.path("tests/cassettes/rehearsal/subjects/clock/created_at.json");
    std::fs::write(file, cassette.to_string()).unwrap();
    project
        .replay()
        .arg("--nocapture")
        .passes()
        .says("the time is 16000000");
}
