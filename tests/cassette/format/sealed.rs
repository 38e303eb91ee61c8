//! Sealed cassettes hold no request data.

use replay_runtime::{ErrorKind, Mode, Request};
use serde_json::json;

use crate::support::messages::{get, plain, post};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::opaque;

const PRIVATE: [&str; 7] = [
    "api.test",
    "patients",
    "ward",
    "Lovelace",
    "diagnosis",
    "x-clinic",
    "north",
];

fn admit(name: &str) -> Request {
    post("/patients?ward=7", json!({"diagnosis": name})).with_header("x-clinic", "north")
}

fn sealed() -> Tape {
    let tape = Tape::new().with(|b| b.sealed(true));
    tape.record([(admit("Lovelace"), plain("admitted"))]);
    tape
}

#[test]
fn only_the_action_the_digests_and_the_response_are_stored() {
    let tape = sealed();
    assert_omits(tape.contents(), &PRIVATE);
    let cassette = tape.cassette();
    assert_eq!(
        (
            cassette.entries()[0].request(),
            cassette.entries()[0].action()
        ),
        (None, "POST")
    );
    assert_eq!(tape.replay([admit("Lovelace")]).texts(), ["admitted"]);
}

#[test]
fn a_miss_shows_what_was_sent_and_what_is_left() {
    let other_path = admit("Lovelace").with_target("https://api.test/visitors?ward=7");
    for (request, part) in [(admit("Babbage"), "Babbage"), (other_path, "/visitors")] {
        assert_mentions(
            sealed().replay([request]).failed(ErrorKind::Miss),
            &["POST", "sealed", part, "entry 1", "RECORD="],
        );
    }
}

#[test]
fn sealing_a_cassette_removes_the_requests_that_it_held() {
    for mode in [Mode::Record, Mode::Auto] {
        let tape = recorded([(admit("Lovelace"), plain("admitted"))]).with(|b| b.sealed(true));
        tape.play(mode, [(admit("Lovelace"), plain("admitted"))])
            .passed();
        assert_omits(tape.contents(), &PRIVATE);
    }
}

#[test]
fn an_ignore_works_if_it_was_there_when_recording() {
    let ignoring = Tape::new().with(|b| b.sealed(true).ignore(["$.diagnosis"]));
    assert!(ignoring.matches(admit("Lovelace"), admit("Babbage")));
    sealed()
        .with(|b| b.sealed(true).ignore(["$.diagnosis"]))
        .replay([admit("Babbage")])
        .failed(ErrorKind::Miss);
}

#[test]
fn no_digest_depends_on_a_secret() {
    let [first, second] = [1, 2].map(|seed| {
        let tape = Tape::new().with(|b| b.sealed(true));
        let login = post(
            &format!("/?api_key={}", opaque(seed)),
            json!({"password": seed.to_string()}),
        );
        tape.record([(
            login.with_header("authorization", opaque(seed + 10)),
            plain("in"),
        )]);
        tape.text()
    });
    assert_eq!(first, second);
}

#[test]
fn a_missing_credential_still_fails() {
    let tape = Tape::new().with(|b| b.sealed(true));
    tape.record([(
        get("/me").with_header("authorization", opaque(1)),
        plain("Ada"),
    )]);
    tape.replay([get("/me")]).failed(ErrorKind::Credentials);
}
