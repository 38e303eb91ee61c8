//! What format 3 adds, and how older entries live in it.
//!
//! Its other frozen files are replayed by `kinds`, by each suite's `frozen.rs`, and by
//! `tests/http/grpc/conversations.rs`, `tests/postgres/made_up.rs` and
//! `tests/cassette/store/set_up.rs`.

mod protobuf;
mod recorded;
mod subjects;

use replay_runtime::{BrokerBuilder, ErrorKind, Mode, Request};
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::messages::{get, ok, plain, post};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

const SEALED: &str = include_str!("../../frozen/format3/sealed.json");

/// A cassette that answers `POST /notes` with this body, and that has a digest as a recording does.
fn file(format: u8, body: Value) -> Tape {
    let text = recorded([(post("/notes", body), plain("noted"))]).text();
    Tape::new().holding(text.replace("\"format\": 3", &format!("\"format\": {format}")))
}

#[rstest]
#[case(json!({"note": "REDACTED", "n": 1}), json!({"note": "a \"quoted\" text", "n": 1}), true)]
#[case(json!({"note": "say REDACTED twice"}), json!({"note": "say it twice"}), true)]
#[case(json!({"note": "say REDACTED twice"}), json!({"note": "say it once"}), false)]
#[case(json!({"note": "REDACTED", "n": 1}), json!({"note": "a", "n": 2}), false)]
#[case(json!({"note": "REDACTED"}), json!({"note": ""}), false)]
#[case(json!({"note": "REDACTED"}), json!({}), false)]
#[case(json!({"note": "REDACTED"}), json!({"note": "REDACTED_access_token_1"}), false)]
fn an_older_entry_takes_any_value_where_it_has_a_placeholder(
    #[case] stored: Value,
    #[case] sent: Value,
    #[case] is_answered: bool,
) {
    for format in [1, 2, 3] {
        let run = file(format, stored.clone()).replay([post("/notes", &sent)]);
        assert_eq!(run.verdict.is_ok(), is_answered && format < 3, "{format}");
    }
}

#[test]
fn recording_upgrades_format_2_and_auto_keeps_what_was_free() {
    let note = |text| (post("/notes", json!({"note": text})), plain("noted"));
    let tape = file(2, json!({"note": "REDACTED"}));
    let before = tape.text();
    tape.play(Mode::Auto, [note("a")]).passed();
    assert_eq!(tape.text(), before);

    tape.play(Mode::Auto, [note("a"), (get("/new"), ok("{}"))])
        .passed();
    assert_mentions(
        tape.text(),
        &["\"format\": 3", "\"key_rules\": \"format-2\""],
    );
    tape.replay([note("b").0, get("/new")]).passed();

    let tape = file(2, json!({"note": "a"}));
    let outcome = tape.record([note("a")]).outcome().to_string();
    assert_mentions(outcome, &["upgraded it from format 2 to format 3"]);
    assert_eq!(tape.text(), recorded([note("a")]).text());
}

fn sealed(builder: BrokerBuilder) -> BrokerBuilder {
    builder.sealed(true)
}

/// `RECORD=auto` has added a second `GET /added` to a sealed file of format 2.
#[test]
fn an_older_sealed_entry_answers_before_an_equal_newer_one() {
    let file = include_str!("../../frozen/format3/carried_sealed.json");
    let tape = Tape::new().with(|builder| sealed(builder).allow_unused(true));
    let run = tape.holding(file).replay([get("/added"), get("/added")]);
    assert_eq!(run.texts(), ["answer 3", "added"]);
}

/// A sealed recording as a version with other rules for secrets would have made it.
fn sealed_under(rules: fn(BrokerBuilder) -> BrokerBuilder, requests: Vec<Request>) -> Tape {
    let tape = Tape::new().with(move |builder| rules(sealed(builder)));
    tape.record(requests.into_iter().map(|request| (request, plain("ok"))));
    let mut file: Value = serde_json::from_str(&tape.text()).unwrap();
    file.as_object_mut().unwrap().remove("policy");
    for entry in file["entries"].as_array_mut().unwrap() {
        entry.as_object_mut().unwrap().remove("policy_digest");
    }
    Tape::new().with(sealed).holding(file.to_string())
}

fn with_secrets(secret: &str, data: &str) -> Vec<Request> {
    let link = format!("/a?note={secret}&b={data}&note={secret}2");
    vec![
        post("/whole", json!({"note": secret, "data": data})),
        post(
            "/number",
            json!({"serial": secret.len() * 111_111, "data": data}),
        ),
        get(&link),
        post("/inside", json!({"text": format!("See {link} now")})),
    ]
}

#[test]
fn a_sealed_entry_blanks_what_is_no_longer_taken_for_a_secret() {
    let rules = |builder: BrokerBuilder| builder.redact(["$.note", "$.serial", "query:note"]);
    let today = sealed_under(rules, with_secrets("first-secret-1", "x"));
    for tape in [today, Tape::new().with(sealed).holding(SEALED)] {
        tape.replay(with_secrets("another", "x")).passed();
        let [whole, _, query, inside] = with_secrets("", "x").try_into().unwrap();
        let emptied = [whole, query, inside];
        for request in with_secrets("another", "y").into_iter().chain(emptied) {
            tape.replay([request]).failed(ErrorKind::Miss);
        }
    }
}

#[test]
fn a_sealed_entry_keeps_what_is_only_now_taken_for_a_secret() {
    let login = |password| vec![post("/login", json!({"password": password}))];
    let tape = sealed_under(
        |builder| builder.public(["$.password"]),
        login("hunter2-abc"),
    );
    tape.replay(login("hunter2-abc")).passed();
    tape.replay(login("hunter3-abc")).failed(ErrorKind::Miss);
}
