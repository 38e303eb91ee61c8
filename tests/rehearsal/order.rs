//! Only what was seen to change places may.

use crate::project::Project;

#[test]
fn a_set_is_unordered_and_the_list_beside_it_is_not() {
    let log = Project::of("unordered::set").holds(&["missing", "other", "steps"]);
    log.says("in any order: $.any").omits("made up");
}

#[test]
fn so_is_a_set_in_a_text() {
    Project::of("unordered::joined")
        .holds(&["missing", "other"])
        .omits("made up");
}

#[test]
fn names_and_values_in_one_list_move_together() {
    Project::of("unordered::pairs")
        .holds(&["swapped"])
        .omits("made up");
}

#[test]
fn calls_and_lists_of_made_up_values_change_places() {
    Project::of("unordered::made_up_set")
        .holds(&["other"])
        .says("uuid (8)");
}

#[test]
fn writes_in_the_order_of_a_set_race_and_the_write_after_them_does_not() {
    Project::of("unordered::writes")
        .holds(&["early"])
        .says("in any order: 9 calls");
}

#[test]
fn requests_to_the_tests_own_server_keep_their_order_on_a_connection_each() {
    Project::of("unordered::a_client_for_each_request")
        .holds(&["late"])
        .omits("in any order");
}
