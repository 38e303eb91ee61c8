//! `from_exchanges`, `diff`, `check` and `scrub`.

use replay_runtime::{Cassette, CassetteStore, ErrorKind, Finding, MemoryStore, Settings};
use serde_json::json;

use crate::support::codings::encode;
use crate::support::messages::{JSON, get, header, ok, plain, post, typed};
use crate::support::play::{Call, recorded};
use crate::support::settings::from_toml;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, github, opaque};

fn login_flow() -> [Call; 2] {
    let login = (
        post("/login", json!({"password": opaque(1)})),
        ok(json!({"access_token": opaque(2)})),
    );
    [
        login,
        (
            get(&format!("/s/{}", opaque(2))),
            plain("Ada").with_header("x-request-id", "r1"),
        ),
    ]
}

fn places(findings: &[Finding]) -> Vec<(usize, &str)> {
    findings
        .iter()
        .map(|finding| (finding.entry(), finding.place()))
        .collect()
}

/// Each change as a line, marked `!` if it is breaking.
fn diff(old: Vec<Call>, new: Vec<Call>, toml: &str) -> Vec<String> {
    let changes = recorded(old)
        .cassette()
        .diff(&recorded(new).cassette(), &from_toml(toml).unwrap());
    changes
        .iter()
        .map(|c| {
            format!(
                "{}{} {c}",
                if c.is_breaking() { "! " } else { "" },
                c.call()
            )
        })
        .collect()
}

#[test]
fn from_exchanges_gives_the_file_that_a_recording_would_and_says_what_it_replaced() {
    let (cassette, findings) =
        Cassette::from_exchanges(login_flow(), &Settings::default()).unwrap();
    assert_eq!(
        String::from_utf8(cassette.to_bytes().unwrap()).unwrap(),
        recorded(login_flow()).text().replace(
            "      \"request\":",
            "      \"key_rules\": \"imported\",\n      \"request\":"
        )
    );
    assert_mentions(
        format!("{:?}", places(&findings)),
        &["request $.password", "response $.access_token"],
    );
    assert_omits(
        format!("{findings:?} {} {cassette:?}", findings[0]),
        &[&opaque(1), &opaque(2)],
    );
}

#[test]
fn from_exchanges_decodes_what_was_asked_for_and_applies_the_settings() {
    let packed =
        typed(JSON, encode("gzip", r#"{"a":1,"b":2}"#)).with_header("content-encoding", "gzip");
    let call = (
        get("/").with_header("accept-encoding", "gzip"),
        packed.with_header("content-length", "999"),
    );
    let (cassette, _) =
        Cassette::from_exchanges([call], &from_toml("drop = ['$.b']").unwrap()).unwrap();
    let run = Tape::new()
        .holding(cassette.to_bytes().unwrap())
        .with(|b| b.drop(["$.b"]))
        .replay([get("/")]);
    assert_eq!(run.texts(), [r#"{"a":1}"#]);
    assert_eq!(
        (
            header(run.answer(0), "content-encoding"),
            header(run.answer(0), "content-length")
        ),
        (None, Some("7"))
    );
}

#[test]
fn from_exchanges_refuses_a_token_that_no_rule_names() {
    let error =
        Cassette::from_exchanges([(get("/"), plain(github(1)))], &Settings::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Secret);
}

#[test]
fn diff_goes_call_by_call_and_ignores_order_and_noise() {
    let counted = |left: &str| plain("same").with_header("x-ratelimit-remaining", left);
    let old = vec![
        (get("/a"), ok(r#"{"n":1,"at":1}"#)),
        (get("/b"), counted("9")),
    ];
    let new = vec![
        (get("/b"), counted("8")),
        (get("/a"), ok(r#"{"at":2,"n":2}"#)),
    ];
    assert_eq!(
        diff(old.clone(), new, "volatile = ['$.at']"),
        ["GET https://api.test/a $.n: 1 → 2"]
    );
    assert_eq!(diff(old.clone(), old, ""), [""; 0]);
}

#[test]
fn diff_shows_added_and_removed_calls_and_what_breaks() {
    let old = vec![(get("/a"), ok(r#"{"n":1}"#)), (get("/old"), plain(""))];
    let new = vec![(get("/a"), ok(r#"{"n":"1"}"#)), (get("/new"), plain(""))];
    let lines = diff(old, new, "");
    assert_eq!(lines.len(), 3, "{lines:#?}");
    assert_mentions(
        lines.join("\n"),
        &["! GET https://api.test/a $.n", "/old", "/new"],
    );
}

#[test]
fn check_passes_what_was_recorded_and_finds_what_was_pasted_in() {
    let tape = recorded(login_flow());
    assert_eq!(places(&tape.cassette().check(&Settings::default())), []);

    let pasted = tape
        .edited("\"REDACTED\"", &format!("\"{}\"", opaque(3)))
        .edited("Ada", &github(4))
        .cassette();
    let findings = pasted.check(&Settings::default());
    assert_eq!(
        places(&findings),
        [(0, "request $.password"), (1, "response $")]
    );
    assert_mentions(findings[1].what(), &["GitHub"]);
    [opaque(3), github(4)]
        .iter()
        .for_each(|secret| assert_hidden(format!("{findings:?}"), secret, "the findings"));
}

#[test]
fn no_store_saves_a_pasted_token() {
    let (store, pasted) = (
        MemoryStore::new(),
        recorded(login_flow()).edited("Ada", &github(4)).cassette(),
    );
    assert_eq!(
        (store.save(&pasted).unwrap_err().kind(), store.bytes()),
        (ErrorKind::Secret, None)
    );
}

#[test]
fn what_was_recorded_as_public_passes_check_and_can_be_saved_again() {
    let tape = Tape::new().with(|b| b.public(["$.sample"]));
    tape.record([(get("/"), ok(json!({"sample": github(1)})))]);
    assert_eq!(places(&tape.cassette().check(&Settings::default())), []);
    assert_eq!(tape.cassette().to_bytes().unwrap(), tape.text().as_bytes());
}

#[test]
fn scrub_applies_todays_settings_so_that_the_cassette_replays_under_them() {
    let door = |code: &str| {
        (
            get(&format!("/open?door={code}")),
            ok(json!({"debug": 1, "echo": code})),
        )
    };
    let settings = from_toml("redact = ['query:door']\ndrop = ['$.debug']").unwrap();
    let (scrubbed, findings) = recorded([door(&opaque(1))])
        .cassette()
        .scrub(&settings)
        .unwrap();
    assert_mentions(format!("{:?}", places(&findings)), &["request query:door"]);

    let tape = Tape::new()
        .holding(scrubbed.to_bytes().unwrap())
        .with(move |b| b.settings(settings.clone()));
    assert_hidden(tape.contents(), &opaque(1), "the file");
    assert_eq!(
        tape.replay([door("other").0]).texts(),
        [r#"{"echo":"REDACTED"}"#]
    );
}

#[test]
fn scrub_leaves_a_clean_cassette_as_it_is() {
    for tape in [
        Tape::new(),
        Tape::new().with(|b| b.sealed(true)),
        Tape::new().with(|b| b.version("1").drop(["$.x"])),
    ] {
        tape.record(login_flow());
        let (scrubbed, findings) = tape.cassette().scrub(&Settings::default()).unwrap();
        assert_eq!(
            (
                String::from_utf8(scrubbed.to_bytes().unwrap()).unwrap(),
                places(&findings)
            ),
            (tape.text(), vec![])
        );
    }
}
