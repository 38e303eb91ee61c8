//! Every setting has its effect, by either route, and only when it is set.

use replay_runtime::{BrokerBuilder, ErrorKind, Mode, Request};
use serde_json::json;

use crate::support::messages::{get, header, ok, plain, post, text_of};
use crate::support::play::Call;
use crate::support::settings::{from_toml, under};
use crate::support::tape::Tape;
use crate::support::tokens::github;

/// A line of `cassette.toml`, the same on the builder, and whether a blank cassette shows the effect.
type Setting = (
    &'static str,
    fn(BrokerBuilder) -> BrokerBuilder,
    fn(&Tape) -> bool,
);

const SETTINGS: [Setting; 21] = [
    (
        "generated = ['query:id']",
        |b| b.generated(["query:id"]),
        |tape| tape.matches(get("/?id=1"), get("/?id=2")),
    ),
    (
        "unordered = ['$']",
        |b| b.unordered(["$"]),
        |tape| tape.matches(post("/", "[1,2]"), post("/", "[2,1]")),
    ),
    (
        "ignore = ['query:ts']",
        |b| b.ignore(["query:ts"]),
        |tape| tape.matches(get("/?ts=1"), get("/?ts=2")),
    ),
    (
        "match_headers = ['User-Agent']",
        |b| b.match_headers(["User-Agent"]),
        |tape| {
            !tape.matches(
                get("/").with_header("user-agent", "a"),
                get("/").with_header("user-agent", "b"),
            )
        },
    ),
    (
        "redact = ['$.a']",
        |b| b.redact(["$.a"]),
        |tape| replayed_body(tape).contains("REDACTED"),
    ),
    (
        "public = ['$.a']",
        |b| b.public(["$.a"]),
        |tape| fault(tape, (get("/"), ok(json!({"a": github(1)})))).is_none(),
    ),
    (
        "drop = ['$.a']",
        |b| b.drop(["$.a"]),
        |tape| replayed_body(tape) == r#"{"b":2}"#,
    ),
    (
        "keep = ['$.a']",
        |b| b.keep(["$.a"]),
        |tape| replayed_body(tape) == r#"{"a":"one"}"#,
    ),
    (
        "volatile = ['$.a']",
        |b| b.volatile(["$.a"]),
        ignores_a_new_value,
    ),
    (
        "keep_headers = ['X-Request-Id']",
        |b| b.keep_headers(["X-Request-Id"]),
        keeps_the_request_id,
    ),
    (
        "sealed = true",
        |b| b.sealed(true),
        |tape| !file(tape).contains("api.test"),
    ),
    (
        "version = '2026-01'",
        |b| b.version("2026-01"),
        |tape| file(tape).contains("2026-01"),
    ),
    (
        "ordered = true",
        |b| b.ordered(true),
        |tape| !replays(tape, &["/b", "/a"]),
    ),
    (
        "allow_unused = true",
        |b| b.allow_unused(true),
        |tape| replays(tape, &["/a"]),
    ),
    (
        "allow_repeats = true",
        |b| b.allow_repeats(true),
        |tape| replays(tape, &["/a", "/b", "/a"]),
    ),
    (
        "allow_opaque = true",
        |b| b.allow_opaque(true),
        stores_an_unknown_coding,
    ),
    (
        "origins = ['https://other.test']",
        |b| b.origins(["https://other.test"]),
        refuses_a_post,
    ),
    ("read_only = true", |b| b.read_only(true), refuses_a_post),
    ("max_calls = 0", |b| b.max_calls(0), refuses_a_post),
    (
        "[origin_names]\nshop = 'https://api.test'",
        |b| b.origin_names([("shop", "https://api.test")]),
        names_the_origin,
    ),
    (
        "secret_origins = { SHOP_KEY = 'https://other.test' }",
        |b| b.secret_origins([("SHOP_KEY", "https://other.test")]),
        withholds_the_key,
    ),
];

#[test]
fn every_setting_works_on_the_builder_and_in_the_file() {
    for (line, configure, has_effect) in SETTINGS {
        assert!(!has_effect(&Tape::new()), "by default: {line}");
        assert!(
            has_effect(&Tape::new().with(configure)),
            "on the builder: {line}"
        );
        assert!(
            has_effect(&under(from_toml(line).unwrap())),
            "in the file: {line}"
        );
    }
}

#[test]
fn a_named_origin_replays_at_another_address() {
    let at = |origin: &'static str| move |b: BrokerBuilder| b.origin_names([("shop", origin)]);
    let tape = Tape::new().with(at("https://api.test"));
    tape.record([(get("/a"), plain("see https://api.test/b"))]);
    let run = tape
        .with(at("http://staging.test:8080"))
        .replay([Request::new("http", "GET", "http://staging.test:8080/a")]);
    assert_eq!(run.texts(), ["see http://staging.test:8080/b"]);
}

fn replayed_body(tape: &Tape) -> String {
    text_of(&tape.round_trip(get("/"), ok(r#"{"a":"one","b":2}"#)))
}

fn fault(tape: &Tape, call: Call) -> Option<ErrorKind> {
    tape.play(Mode::Record, [call])
        .verdict
        .err()
        .map(|error| error.kind())
}

fn file(tape: &Tape) -> String {
    tape.record([(get("/a"), plain("")), (get("/b"), plain(""))]);
    tape.text()
}

fn replays(tape: &Tape, paths: &[&str]) -> bool {
    file(tape);
    tape.replay(paths.iter().map(|path| get(path)))
        .verdict
        .is_ok()
}

fn ignores_a_new_value(tape: &Tape) -> bool {
    tape.record([(get("/"), ok(r#"{"a":1}"#))]);
    !tape
        .record([(get("/"), ok(r#"{"a":22}"#))])
        .outcome()
        .saved()
}

fn keeps_the_request_id(tape: &Tape) -> bool {
    header(
        &tape.round_trip(get("/"), plain("").with_header("x-request-id", "r7")),
        "x-request-id",
    ) == Some("r7")
}

fn stores_an_unknown_coding(tape: &Tape) -> bool {
    fault(
        tape,
        (
            get("/"),
            plain("x").with_header("content-encoding", "snappy"),
        ),
    )
    .is_none()
}

fn refuses_a_post(tape: &Tape) -> bool {
    fault(tape, (post("/", 1), plain(""))) == Some(ErrorKind::Admission)
}

fn names_the_origin(tape: &Tape) -> bool {
    file(tape).contains("http://shop.invalid/a")
}

fn withholds_the_key(tape: &Tape) -> bool {
    tape.record([]);
    let broker = tape.broker(Mode::Replay);
    let signed = get("/").with_header("authorization", broker.secret("SHOP_KEY").unwrap());
    broker.client().send(signed).unwrap_err().kind() == ErrorKind::Credentials
}
