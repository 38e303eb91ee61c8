//! Redacting and normalising twice changes nothing, over seeded random calls.

use fastrand::Rng;
use replay_runtime::{Cassette, ErrorKind, Mode, Settings};
use serde_json::json;

use crate::assert_settled;
use crate::support::messages::{EVENTS, FORM, get, multipart, ok, plain, post, typed, upload};
use crate::support::play::Call;
use crate::support::tape::Tape;
use crate::support::tokens::{Encoding, awkward, jwt, opaque};

fn value(rng: &mut Rng) -> String {
    let seed = rng.u64(..2);
    let others = [
        "",
        "cat",
        "hunter2",
        "swordfish",
        "12345678",
        "true",
        "<KEY>",
        "a b&c",
    ]
    .map(str::to_owned);
    rng.choice(
        [
            [opaque(seed), awkward(seed), jwt(r#"{"exp":1}"#)].to_vec(),
            others.to_vec(),
        ]
        .concat(),
    )
    .unwrap()
}

fn call(rng: &mut Rng) -> Call {
    let name = rng
        .choice([
            "password",
            "api_key",
            "token",
            "idempotency_key",
            "note",
            "note",
        ])
        .unwrap();
    let value = value(rng);
    let pair = format!(
        "{name}={}",
        Encoding::Percent
            .text(&value)
            .replace('&', "%26")
            .replace(' ', "+")
    );
    let document = json!({name: value, "z": [{name: value}]});
    let request = match rng.u8(..11) {
        0 => get(&format!("/?z=1&{pair}")),
        1 => get("/").with_header(name, &value),
        2 => get("/").with_header("cookie", &pair),
        3 => get("/").with_header("authorization", format!("Bearer {value}")),
        4 => post("/", &document),
        5 => upload("/", FORM, format!("z=1&{pair}")),
        6 => multipart("B", &[("z", "1"), (name, &value)]),
        7 => get("/").with_header(
            "authorization",
            format!("Basic {}", Encoding::Base64(2).text(&value)),
        ),
        8 => post("/", json!({"cookie": pair})),
        _ => get("/"),
    };
    let response = match rng.u8(..12) {
        0 => ok(&document),
        1 => ok(json!({"inner": document.to_string()})),
        2 => typed(EVENTS, format!("data: {document}\n\n")),
        3 => typed(FORM, &*pair),
        4 => typed("text/xml", format!("<a><{name}>{value}</{name}></a>")),
        5 => plain(format!("Your {name}: {value}. Keep it safe.")),
        6 => plain("").with_header("set-cookie", format!("{pair}; Path=/")),
        7 => plain("").with_header("location", format!("https://app.test/cb?{pair}&state=1")),
        8 => plain("").with_header(name, &value),
        _ => plain(""),
    };
    (request, response)
}

#[test]
fn what_was_written_passes_check_and_replays_and_scrub_leaves_it_alone() {
    let mut written = 0;
    for seed in 0..400 {
        let (mut rng, tape, context) = (Rng::with_seed(seed), Tape::new(), format!("seed {seed}"));
        let calls: Vec<Call> = (0..3).map(|_| call(&mut rng)).collect();
        if let Err(error) = tape.play(Mode::Record, calls.clone()).verdict {
            assert_eq!(error.kind(), ErrorKind::Secret, "{context}: {error}");
            continue;
        }
        written += 1;
        assert_settled(&tape, &context);
        let cassette = tape.cassette();
        let run = tape.replay(
            cassette
                .entries()
                .iter()
                .map(|entry| entry.request().unwrap().clone()),
        );
        assert!(run.verdict.is_ok(), "{context}: {:?}", run.verdict);
        assert!(!tape.record(calls).outcome().saved(), "{context}");
    }
    assert!(written > 280, "{written} cassettes were written");
}

#[test]
fn an_ignored_credential_is_no_finding() {
    let tape = Tape::new().with(|b| b.ignore(["header:x-api-key", "$.api_keys[0]"]));
    let signed =
        post("/", json!({"api_keys": [opaque(1)]})).with_header("x-amz-signature", opaque(2));
    tape.record([(signed.with_header("x-api-key", opaque(3)), plain(""))]);
    assert_eq!(tape.cassette().check(&Default::default()), []);
}

/// Pieces of every notation that free text is searched for.
const PIECES: &str = "password|token|api_key|key|name|value|data|secrets|kind: Secret|Bearer|--|-u|PASSWORD|\
                      :|: |=| = | := | => | |  |\n|\n  |\n- |\r\n|---|\"|'|\\|\\\"|;|&|?|,|<a>|</a>|{|}|[|]|\
                      db://u:|@h|>-|é|hunter2|SANITIZED|REDACTED|%20|+";

#[test]
fn what_is_imported_passes_check_whatever_text_it_holds() {
    let pieces: Vec<&str> = PIECES.split('|').collect();
    let mut written = 0;
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let piece = |_| match rng.u8(..8) {
            0 => opaque(rng.u64(..2)),
            1 | 2 => rng
                .choice(["password", "token=", "\npassword: "])
                .unwrap()
                .to_owned(),
            _ => rng.choice(&pieces).unwrap().to_string(),
        };
        let text: String = (0..12).map(piece).collect();
        let call = match seed % 4 {
            0 => (get("/"), plain(&text)),
            1 => (get("/"), ok(json!({"note": text}))),
            2 => (upload("/", "text/plain", &*text), plain("")),
            _ => (post("/", json!({"note": text})), plain("")),
        };
        match Cassette::from_exchanges([call], &Settings::default()) {
            Ok((cassette, _)) => {
                assert_eq!(cassette.check(&Settings::default()), [], "{seed}: {text:?}");
                written += 1;
            }
            Err(error) => assert_eq!(error.kind(), ErrorKind::Secret, "{text:?}: {error}"),
        }
    }
    assert!(written > 2800, "{written} cassettes were written");
}
