//! Arrays whose order does not count.

use replay_runtime::Mode;
use serde_json::json;

use crate::support::messages::{FORM, get, ok, plain, post, upload};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::values::{call, new_id};

fn unordered(selectors: &'static [&'static str]) -> Tape {
    Tape::new().with(move |b| b.unordered(selectors))
}

#[test]
fn the_same_items_match_in_any_order_and_others_miss() {
    let tape = unordered(&["$.roles"]);
    let roles = |roles: &[&str]| post("/", json!({"roles": roles}));
    let matches = |sent| tape.matches(roles(&["read", "list"]), roles(sent));
    assert!(matches(&["list", "read"]));
    assert!(!matches(&["list", "write"]));
    assert!(!matches(&["list"]));
    assert!(!matches(&["list", "read", "read"]));
}

#[test]
fn only_the_selected_arrays_lose_their_order() {
    let paths = |paths: [[u8; 2]; 2]| post("/", json!({"paths": paths}));
    let old = paths([[1, 2], [3, 4]]);
    let tape = unordered(&["$.paths"]);
    assert!(tape.matches(old.clone(), paths([[3, 4], [1, 2]])));
    assert!(!tape.matches(old.clone(), paths([[2, 1], [3, 4]])));
    assert!(unordered(&["$.paths", "$.paths[*]"]).matches(old, paths([[4, 3], [2, 1]])));
}

#[test]
fn a_repeated_parameter_can_be_unordered() {
    let tape = unordered(&["query:id", "$.id"]);
    for build in [
        |pairs: &str| get(&format!("/?{pairs}")),
        |pairs: &str| upload("/", FORM, pairs),
    ] {
        assert!(tape.matches(build("id=1&id=2&s=a&s=b"), build("s=a&id=2&s=b&id=1")));
        assert!(!tape.matches(build("id=1&id=2&s=a&s=b"), build("id=1&id=2&s=b&s=a")));
    }
}

#[test]
fn the_setting_needs_no_new_recording_and_keeps_the_file_still() {
    let tape = recorded([(post("/", "[2,1]"), plain(""))]).with(|b| b.unordered(["$"]));
    tape.replay([post("/", "[1,2]")]).passed();
    tape.record([(post("/", "[1,2]"), plain(""))]);
    assert!(
        !tape
            .record([(post("/", "[2,1]"), plain(""))])
            .outcome()
            .saved()
    );
}

#[test]
fn a_set_of_records_with_new_ids_matches() {
    let tape = Tape::new().with(|b| b.unordered(["$"]).generated(["uuid"]));
    let run = |seed| {
        let mut items: Vec<_> = (0..6).map(|n| json!({"id": new_id(), "n": n})).collect();
        let expected = json!(items);
        fastrand::Rng::with_seed(seed).shuffle(&mut items);
        assert_eq!(call(post("/", json!(items)), ok(&expected)), expected);
    };
    tape.passing(Mode::Record, || run(0));
    (1..5).for_each(|seed| tape.passing(Mode::Replay, || run(seed)));
}
