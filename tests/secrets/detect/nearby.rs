//! Secrets that only the words before them announce.

use fastrand::Rng;
use replay_runtime::{ErrorKind, Mode, Settings};
use serde_json::json;

use crate::support::messages::{get, ok, plain, post};
use crate::support::tape::Tape;
use crate::support::tokens::opaque;

const PIECES: &[&str] = &[
    "password",
    "API key",
    "token",
    "code",
    "login(",
    "mysql",
    "-p",
    "-u",
    "is",
    "value",
    "id",
    "sess",
    "reset",
    "echo",
    "-stdin",
    "パスワード",
    "kind: Secret",
    "data:",
    "name: ",
    "@tcp(",
    "482913",
    " ",
    " ",
    " ",
    "\n",
    "\n  ",
    "\r\n",
    "---",
    ":",
    "=",
    "/",
    "|",
    "\"",
    "'",
    "`",
    "\\",
    "*",
    "!",
    "@",
    "<",
    ".",
    "é",
];

#[test]
fn any_mix_of_cues_and_signs_is_recorded_replays_and_passes_check() {
    let mut rng = Rng::with_seed(7);
    for round in 0..400 {
        let piece = |_| match rng.u8(..8) {
            0 => opaque(rng.u64(..)),
            _ => rng.choice(PIECES).unwrap().to_string(),
        };
        let text = String::from_iter((0..=round % 16).map(piece));
        let (tape, request) = (Tape::new(), post("/", json!({"prompt": text})));
        let calls = [(request.clone(), ok(json!({}))), (get("/"), plain(&text))];
        if let Err(error) = tape.play(Mode::Record, calls).verdict {
            assert_eq!(error.kind(), ErrorKind::Secret, "{text:?}: {error}");
            continue;
        }
        let findings = tape.cassette().check(&Settings::default());
        assert!(findings.is_empty(), "{text:?}: {findings:?}");
        let verdict = tape.replay([request, get("/")]).verdict;
        assert!(verdict.is_ok(), "{text:?}: {verdict:?}");
    }
}

#[test]
fn a_marker_that_a_test_sends_is_stored_and_matched() {
    let (tape, audit) = (Tape::new(), |mark| post("/", json!({"password": mark})));
    let recording = tape.play(Mode::Record, [(audit("[FILTERED]"), plain("in"))]);
    assert!(recording.verdict.is_ok() && tape.text().contains("[FILTERED]"));
    assert!(tape.replay([audit("[FILTERED]")]).verdict.is_ok());
    assert!(tape.replay([audit("hunter2")]).verdict.is_err());
}

#[test]
fn a_second_copy_in_the_text_that_names_a_secret_is_replaced_too() {
    let (tape, secret) = (Tape::new(), opaque(1));
    let text = format!("-- password: {secret}, hash({secret}salt)");
    let verdict = tape
        .play(
            Mode::Record,
            [(post("/", json!({"sql": text})), plain("in"))],
        )
        .verdict;
    assert!(verdict.is_ok(), "{verdict:?}");
    assert!(!tape.text().contains(&secret));
}
