//! Format 1 redacted other values than today's rules do. Its entries still match the same calls.

use replay_runtime::{BrokerBuilder, ErrorKind, Request};

use crate::support::messages::{get, plain};
use crate::support::play::recorded;
use crate::support::rows::rows;
use crate::support::tape::Tape;

const REQUESTS: &str = include_str!("../../frozen/format1_requests.jsonl");
const OPEN: &str = include_str!("../../frozen/format1_secrets.json");
const SEALED: &str = include_str!("../../frozen/format1_keys.json");

fn selectors(builder: BrokerBuilder) -> BrokerBuilder {
    builder
        .redact(["$.chosen", "query:chosen", "header:x-chosen", "$..ssn"])
        .public(["$.shown", "query:shown_password"])
        .ignore(["$..skipped", "query:skipped", "$.list[0]"])
        .match_headers(["x-matched", "x-chosen"])
}

fn assert_each_row_gets_its_name(tape: &Tape) {
    let mut rows = rows(REQUESTS, 0);
    // This row names a number that an earlier one holds. Recording knew it from the start.
    rows.sort_by_key(|row| row.name != "selectors");
    let (names, requests): (Vec<String>, Vec<Request>) =
        rows.into_iter().map(|row| (row.name, row.request)).unzip();
    assert_eq!(tape.replay(requests).texts(), names);
}

#[test]
fn a_stored_placeholder_matches_the_value_that_it_replaced() {
    assert_each_row_gets_its_name(&Tape::new().with(selectors).holding(OPEN));
}

#[test]
fn a_sealed_digest_is_taken_under_the_lists_of_its_day() {
    let sealed = Tape::new().with(|builder| selectors(builder).sealed(true));
    assert_each_row_gets_its_name(&sealed.holding(SEALED));
}

#[test]
fn an_entry_of_today_is_not_matched_by_the_old_rules() {
    let tape = recorded([(get("/price?token=ethereum"), plain("3000"))]);
    tape.replay([get("/price?token=bitcoin")])
        .failed(ErrorKind::Miss);
}
