//! What a test makes up is learned, and nothing else is loosened.

use crate::child::Expect;
use crate::project::Project;

use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

#[test]
fn a_number_made_from_a_random_name_is_followed_and_frees_no_other() {
    let log = Project::of("made_up::database").holds(&["limit", "lock"]);
    log.says("made up by the test: number; uuid");
}

#[test]
fn ids_names_and_addresses_are_read_back_as_todays() {
    Project::of("made_up::member").holds(&["id", "name", "greeting"]);
}

#[test]
fn a_constant_uuid_beside_a_random_one_stays_bound() {
    Project::of("made_up::tenant").holds(&["tenant", "constant", "reused"]);
}

#[test]
fn a_random_key_holds_json_with_a_token() {
    Project::of("made_up::session").holds(&["key"]);
}

#[test]
fn only_the_part_of_an_argument_that_varies_is_a_value() {
    let project = Project::of("made_up::function");
    project.holds(&["prefix"]);
    assert!(project.cassette().contains("Hello, user-GENERATED_1!"));
}

#[test]
fn a_miss_shows_only_what_is_wrong() {
    let project = Project::of("made_up::tenant");
    project.record().passes();
    let log = project.with_bug("tenant").fails();
    log.says("16fd2706-8baf-433b-82eb-8c7fada847da")
        .omits("ignore =");
}

#[test]
fn a_value_that_happens_to_stay_the_same_is_not_forgotten() {
    let project = Project::of("made_up::die");
    project.record().passes();
    let first = project.cassette();
    project.record().env("DIE", "4").passes();
    assert_eq!(project.cassette(), first);
}

#[test]
fn auto_follows_a_replayed_value_into_a_new_call() {
    let project = Project::of("made_up::growing");
    project.record().passes();
    project.mode("auto").env("MORE", "1").passes();
    project.replay().env("MORE", "1").passes();
    assert!(!project.cassette().contains("GENERATED_2"));
}

#[test]
fn an_intercepted_client_is_rehearsed_with_no_live_call() {
    let upstream = Upstream::start(|seen| Reply::status(200).json(&seen.body));
    let project = Project::of("made_up::intercepted").with("UPSTREAM", &upstream.url(""));
    project.record().passes();
    assert_eq!(upstream.seen().len(), 2);
    project.holds(&["id"]);

    // nextest has given the test a process, which then stays its own.
    let mut alone = project.record();
    alone.env("NEXTEST_EXECUTION_MODE", "process-per-test");
    alone.env("NEXTEST_TEST_NAME", "subjects::made_up::intercepted");
    alone.passes().says("made up by the test");
}

#[test]
fn a_stored_hash_still_verifies_and_must_be_a_hash() {
    let project = Project::of("secrets::password");
    project.holds(&["plain"]);
    assert!(!project.cassette().contains("argon2"));
}

#[test]
fn a_hash_that_is_constant_or_has_a_label_must_stay_a_hash() {
    for subject in ["a_fixed_salt", "a_version", "a_scheme"] {
        let project = Project::of(&format!("secrets::hash_with_{subject}"));
        project.holds(&["plain"]);
        assert!(!project.cassette().contains("argon2id"), "{subject}");
    }
}

#[test]
fn a_jwt_that_the_test_made_is_read_back() {
    let project = Project::of("secrets::jwt");
    project.holds(&[]);
    assert!(!project.cassette().contains("eyJ"));
}

#[test]
fn the_wrong_token_is_a_miss() {
    Project::of("secrets::refresh_tokens").holds(&["other", "new", "shared"]);
}

#[test]
fn a_time_keeps_its_unit_and_its_distance_from_now() {
    let log = Project::of("clock::expiry").holds(&["sign", "unit", "hours"]);
    log.says("unix millis, now + 1 d; unix seconds, now + 5 min");
}

#[test]
fn a_date_and_a_folder_in_a_prompt_leave_the_rest_of_it_bound() {
    let log = Project::of("clock::prompt").holds(&["sentence", "yesterday"]);
    log.says("date, now; temporary path").omits("clock starts");
}

#[test]
fn a_key_may_hold_the_minute() {
    Project::of("clock::rate_limit")
        .holds(&["hour"])
        .omits("clock starts");
}

#[test]
fn a_number_made_from_an_issued_id_is_no_reason_to_rewrite_the_file() {
    let project = Project::of("made_up::lock_of_an_issued_name");
    project.record().passes();
    let first = project.cassette();
    project.record().passes().says("is up to date");
    project
        .record()
        .env("BUG", "lock")
        .passes()
        .omits("made up");
    assert_ne!(project.cassette(), first);
    project.replay().fails();
}

#[test]
fn what_two_runs_have_in_common_by_chance_is_part_of_the_value() {
    Project::of("made_up::coincidence").holds(&["town"]);
}

#[test]
fn secrets_that_are_joined_into_one_word_are_replaced_and_replay() {
    let project = Project::of("secrets::joined_in_a_comment");
    project.holds(&[]);
    assert!(project.cassette().contains("hash(REDACTEDREDACTED)"));
}
