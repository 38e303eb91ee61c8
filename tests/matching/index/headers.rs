//! Headers that are bound, and headers that break ties.

use replay_runtime::{ErrorKind, Mode, Request};
use serde_json::json;

use crate::support::messages::{FORM, get, multipart, ok, plain, post, upload};
use crate::support::play::{Call, recorded};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

fn with(name: &str, value: &str) -> Request {
    get("/").with_header(name, value)
}

#[test]
fn a_header_that_chooses_the_answer_misses_and_is_shown() {
    for (name, old, new) in [
        ("accept", "application/json", "text/csv"),
        ("accept-language", "de", "fr"),
        ("content-type", "image/png", "image/gif"),
        ("if-modified-since", "mon", "tue"),
        ("prefer", "return=minimal", "return=representation"),
        ("stripe-version", "2024-06-20", "2025-01-27"),
        ("x-github-api-version", "2022-11-28", "2026-03-10"),
        ("stripe-account", "acct_1", "acct_2"),
        ("x-tenant-id", "north", "south"),
        ("x-amz-copy-source", "/a/1", "/a/2"),
        ("x-ms-range", "bytes=1024-2047", "bytes=2048-3071"),
    ] {
        let tape = recorded([(with(name, old), plain(""))]);
        let report = tape.replay([with(name, new)]).failed(ErrorKind::Miss);
        assert_mentions(&report, &[&format!("header:{name}: {old} → {new}")]);
        assert_omits(report, &["ignore ="]);
        let report = tape.replay([get("/")]).failed(ErrorKind::Miss);
        assert_mentions(report, &[&format!("header:{name}: {old} → (absent)")]);

        let sealed = Tape::new().with(|b| b.sealed(true));
        assert!(sealed.matches(with(name, old), with(name, old)), "{name}");
        assert!(!sealed.matches(with(name, old), with(name, new)), "{name}");
        assert!(!Tape::new().matches(get("/"), with(name, new)), "{name}");
    }
}

#[test]
fn the_spelling_of_a_media_type_does_not_count() {
    for tape in [Tape::new(), Tape::new().with(|b| b.sealed(true))] {
        assert!(tape.matches(
            with("accept", "text/html,text/plain;q=0.5"),
            with("accept", "Text/HTML, text/plain; q=0.5")
        ));
        assert!(tape.matches(with("accept", "*/*"), get("/")));
        assert!(tape.matches(multipart("A", &[("a", "1")]), multipart("B", &[("a", "1")])));
    }
}

#[test]
fn a_header_that_vary_names_is_bound() {
    for tape in [Tape::new(), Tape::new().with(|b| b.sealed(true))] {
        let varying = |text| plain(text).with_header("vary", "User-Agent, X-Colour");
        tape.record([
            (
                with("x-colour", "red").with_header("user-agent", "a"),
                varying("red"),
            ),
            (get("/"), varying("none")),
        ]);
        let replayed = tape.replay([get("/"), with("x-colour", "red")]);
        assert_eq!(replayed.texts(), ["none", "red"]);
        tape.replay([with("x-colour", "blue")])
            .failed(ErrorKind::Miss);
    }
}

#[test]
fn any_other_header_is_bound_too() {
    let tape = recorded(vec![(with("x-colour", "red"), plain("")); 3]);
    let said = |tape: &Tape, request: Request| tape.replay(vec![request; 3]).outcome().to_string();
    for changed in [with("x-colour", "blue"), get("/")] {
        assert_mentions(
            tape.replay([changed]).failed(ErrorKind::Miss),
            &["header:x-colour"],
        );
    }
    assert_eq!(said(&tape, with("x-colour", "red")), "");
    let older = tape.edited("\"format\": 3", "\"format\": 2");
    assert_eq!(said(&older, with("x-colour", "blue")), "");
    let ignoring = tape.with(|b| b.ignore(["header:x-colour"]));
    assert_eq!(said(&ignoring, with("x-colour", "blue")), "");
}

#[test]
fn recording_again_takes_a_changed_header() {
    let is_rewritten = |old, new| {
        let tape = recorded([(with("x-colour", old), plain(""))]);
        tape.record([(with("x-colour", new), plain(""))])
            .outcome()
            .saved()
    };
    assert!(is_rewritten("red", "blue"));
    assert!(is_rewritten("7f3a91c052d4", "0be47d52a118"));
}

#[test]
fn a_star_binds_every_stored_header() {
    for is_sealed in [false, true] {
        let tape = Tape::new().with(move |b| b.match_headers(["*"]).sealed(is_sealed));
        assert!(!tape.matches(with("x-colour", "red"), with("x-colour", "blue")));
        assert!(!tape.matches(get("/"), with("x-colour", "blue")));
        for free in ["user-agent", "x-request-id", "authorization"] {
            assert!(tape.matches(with(free, "one"), with(free, "two")), "{free}");
        }
    }
}

#[test]
fn other_headers_break_ties_however_long_the_queue() {
    let call = |n: usize| -> Call { (with("x-shard", &n.to_string()), plain(n)) };
    let tape = recorded((0..200).map(call));
    let replayed = tape.replay((0..200).rev().map(|n| call(n).0));
    let expected: Vec<_> = (0..200).rev().map(|n| n.to_string()).collect();
    assert_eq!(replayed.texts(), expected);
    assert_eq!(replayed.outcome().to_string(), "");
}

#[test]
fn an_extra_call_does_not_take_the_entry_of_another_language() {
    let lang = |lang| with("accept-language", lang);
    let tape = recorded([(lang("de"), plain("de")), (lang("fr"), plain("fr"))]);
    let report = tape
        .replay([lang("de"), lang("de")])
        .failed(ErrorKind::Miss);
    assert_mentions(report, &["recorded 1 time, asked for 2"]);
    let repeating = tape.with(|b| b.allow_repeats(true));
    let replayed = repeating.replay(["de", "de", "fr", "de"].map(lang));
    assert_eq!(replayed.texts(), ["de", "de", "fr", "de"]);
}

#[test]
fn a_volatile_field_may_change_but_not_go_missing() {
    let presigned = |n| get(&format!("/?X-Amz-Date={n}&X-Amz-Signature=ab{n}"));
    let in_body = |key: serde_json::Value| post("/", json!({"idempotency_key": key}));
    let cases = [
        [
            with("idempotency-key", "a"),
            with("idempotency-key", "b"),
            get("/"),
        ],
        [presigned(1), presigned(2), get("/")],
        [in_body("a".into()), in_body("b".into()), post("/", "{}")],
        [
            in_body("a".into()),
            in_body("b".into()),
            in_body(json!(null)),
        ],
        ["ClientToken=a&n=1", "ClientToken=b&n=1", "n=1"].map(|form| upload("/", FORM, form)),
    ];
    for [first, second, without] in cases {
        for tape in [Tape::new(), Tape::new().with(|b| b.sealed(true))] {
            assert!(tape.matches(first.clone(), second.clone()));
            assert!(!tape.matches(first.clone(), without.clone()));
            assert!(!tape.matches(without.clone(), first.clone()));
        }
    }
}

#[test]
fn a_session_token_may_leave_a_presigned_query() {
    let signed = "/?X-Amz-Date=1&X-Amz-Signature=ab";
    let with_token = format!("{signed}&X-Amz-Security-Token=cd");
    assert!(Tape::new().matches(get(&with_token), get(signed)));
}

#[test]
fn a_functions_argument_is_never_volatile() {
    let find = |key| {
        let arguments = json!({"idempotency_key": key});
        Request::new("call", "Orders::find", "").with_body(arguments.to_string())
    };
    assert!(Tape::new().matches(find("order-1"), find("order-1")));
    assert!(!Tape::new().matches(find("order-1"), find("never-seen")));
}

#[test]
fn a_custom_protocols_age_is_data() {
    let aged = |age| -> [Call; 1] {
        [(
            Request::new("kv", "GET", "ada"),
            ok("{}").with_header("age", age),
        )]
    };
    let tape = recorded(aged("36"));
    let verified = tape.play(Mode::Verify, aged("37"));
    assert_mentions(verified.outcome(), &["header:age: 36 → 37"]);
    assert!(tape.record(aged("37")).outcome().saved());
}

#[test]
fn format_1_and_hand_written_entries_keep_the_old_rules() {
    for (format, digest) in [(1, r#""match_digest": "00","#), (2, "")] {
        let tape = Tape::new().holding(format!(
            r#"{{"format": {format}, "entries": [{{{digest}
                "request": {{"protocol": "http", "action": "GET", "target": "https://api.test/",
                    "headers": {{"accept": "text/csv", "authorization": "Bearer REDACTED"}}}},
                "response": {{"status": 200}}
            }}]}}"#
        ));
        let request = get("/?idempotency_key=1").with_header("authorization", "Basic YTpi");
        assert_eq!(tape.replay([request]).outcome().to_string(), "");
    }
}
