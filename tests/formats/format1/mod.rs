//! Files of format 1.

mod bodies;
mod calls;
mod damage;
mod redaction;

use std::path::Path;

use replay_runtime::{BrokerBuilder, ErrorKind, Mode, Response, TransportErrorKind};
use sha2::{Digest, Sha256};

use crate::support::messages::{get, ok};
use crate::support::play::Call;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, holds};

pub struct Frozen {
    name: &'static str,
    sha256: &'static str,
    configure: fn(BrokerBuilder) -> BrokerBuilder,
    pub calls: fn() -> Vec<Call>,
}

pub const FROZEN: [Frozen; 5] = [
    Frozen {
        name: "bodies",
        sha256: "82507d71dbf2747e5adca52fc47d43d8f39cb09d04c7ba62ed1c113069a0d59f",
        configure: |b| b,
        calls: calls::bodies,
    },
    Frozen {
        name: "streams",
        sha256: "1c712d8376e86b124a1aca8d44ae20ba9a23a88e152f790ad07815b4a04e21df",
        configure: |b| b,
        calls: calls::streams,
    },
    Frozen {
        name: "failures",
        sha256: "0b2a435646620c5d6c37af7391d8bde34d5f706330313e03c7c3145e7f32d4c2",
        configure: |b| b,
        calls: calls::failures,
    },
    Frozen {
        name: "placeholders",
        sha256: "b1e05a7f3846b696b9ee1b00a2e04e583e7c52b4243842eb168904b6aca8eb3a",
        configure: |b| b,
        calls: calls::placeholders,
    },
    Frozen {
        name: "sealed",
        sha256: "72cc2f4e34459125faebdd87795d61e538ed05e4a26e62b7c5af13f533753d8b",
        configure: every_policy,
        calls: calls::sealed,
    },
];

fn every_policy(builder: BrokerBuilder) -> BrokerBuilder {
    let shaped = builder
        .redact(["$.pin"])
        .public(["$.id"])
        .drop(["$.debug"])
        .keep(["header:content-type"]);
    shaped
        .filter("unchanged", |_, response| response)
        .allow_opaque(true)
        .version("2026-01")
        .sealed(true)
}

impl Frozen {
    pub fn file(&self) -> String {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen");
        std::fs::read_to_string(folder.join(self.name).with_extension("json")).unwrap()
    }

    pub fn tape(&self) -> Tape {
        Tape::new().with(self.configure).holding(self.file())
    }
}

#[test]
fn the_files_are_as_they_were_recorded() {
    for frozen in &FROZEN {
        let digest: String = Sha256::digest(frozen.file())
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        assert_eq!(digest, frozen.sha256, "{} has changed", frozen.name);
    }
}

#[test]
fn every_call_gets_its_recorded_answer() {
    let parts = |response: &Response| {
        let mut headers: Vec<_> = response
            .headers()
            .iter()
            .map(|(name, value)| (name.to_owned(), value.to_vec()))
            .collect();
        headers.sort_by(|a, b| a.0.cmp(&b.0));
        (
            response.status(),
            headers,
            response.chunks().to_vec(),
            response.trailers().clone(),
        )
    };
    for frozen in &FROZEN {
        let run = frozen.tape().play(Mode::Replay, (frozen.calls)()).passed();
        for ((request, expected), answer) in (frozen.calls)().iter().zip(run.answers) {
            match (expected.error(), answer) {
                (None, answer) => assert_eq!(
                    parts(&answer.unwrap()),
                    parts(expected),
                    "{}",
                    request.target()
                ),
                (Some(failure), answer) if failure.kind() == TransportErrorKind::Incomplete => {
                    assert_eq!(answer.unwrap_err().kind(), ErrorKind::Incomplete);
                }
                (failure, answer) => assert_eq!(answer.unwrap_err().transport(), failure),
            }
        }
    }
}

#[test]
fn the_same_calls_have_the_same_digests_today() {
    for frozen in &FROZEN {
        let today = frozen.tape().blank();
        today.record((frozen.calls)());
        let today = today.cassette();
        let then = frozen.tape().cassette();
        assert_eq!(today.entries().len(), then.entries().len());
        for (today, then) in today.entries().iter().zip(then.entries()) {
            assert_eq!(today.policy_digest(), then.policy_digest());
            // Format 2 adds volatile fields to a key, and bound headers to a sealed one.
            if today
                .request()
                .is_some_and(|request| !holds(request.body(), "IGNORED"))
            {
                assert_eq!(today.match_digest(), then.match_digest(), "{}", frozen.name);
            }
        }
    }
}

#[test]
fn each_file_is_written_back_byte_for_byte() {
    for frozen in &FROZEN {
        assert!(
            frozen.tape().cassette().to_bytes().unwrap() == frozen.file().as_bytes(),
            "{}",
            frozen.name
        );
    }
}

#[test]
fn a_wildcard_still_takes_any_value() {
    let broker = FROZEN[3].tape().broker(Mode::Replay);
    assert_eq!(
        broker.client().send(get("/keys/another")).unwrap().body(),
        "valid"
    );
}

#[test]
fn recording_upgrades_a_file_once_and_says_so() {
    for frozen in &FROZEN {
        let tape = frozen.tape();
        let outcome = tape.record((frozen.calls)()).outcome().to_string();
        assert_mentions(outcome, &["upgraded it from format 1 to format 3"]);
        assert!(tape.text().starts_with("{\n  \"format\": 3,"));
        assert!(!tape.record((frozen.calls)()).outcome().saved());
    }
}

#[test]
fn auto_leaves_a_file_alone_until_it_has_a_call_to_add() {
    for frozen in &FROZEN {
        let tape = frozen.tape();
        tape.play(Mode::Auto, (frozen.calls)()).passed();
        assert_eq!(tape.text(), frozen.file());

        let mut calls = (frozen.calls)();
        calls.push((get("/new"), ok("{}")));
        tape.play(Mode::Auto, calls.clone()).passed();
        assert_mentions(tape.text(), &[r#""key_rules": "format-1""#]);
        tape.play(Mode::Replay, calls).passed();
    }
}
