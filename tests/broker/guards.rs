//! Guards refuse the same calls, in the same words, in every mode.

use std::sync::{Arc, Mutex};

use replay_runtime::ErrorKind::{Admission, Checkpoint, Credentials};
use replay_runtime::{Broker, BrokerBuilder, ErrorKind, Mode, Request, call};
use serde_json::json;

use crate::support::child;
use crate::support::messages::{FORM, ORIGIN, get, plain, post, request, upload};
use crate::support::play::{Run, recorded};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, opaque};

/// A guard, a call that it refuses, the kind of the refusal, and a word that the report must hold.
type Refusal = (
    fn(BrokerBuilder) -> BrokerBuilder,
    fn(&Broker) -> Request,
    ErrorKind,
    &'static str,
);

fn at(url: &str) -> Request {
    Request::new("http", "GET", url)
}

fn pay(key: &str) -> Request {
    post("/pay", 5).with_header("Idempotency-Key", key)
}

fn key(broker: &Broker) -> String {
    broker.secret("SHOP_KEY").unwrap()
}

fn only_the_api(builder: BrokerBuilder) -> BrokerBuilder {
    builder.origins([ORIGIN])
}

fn key_for_the_api(builder: BrokerBuilder) -> BrokerBuilder {
    builder.secret_origins([("SHOP_KEY", ORIGIN)])
}

const REFUSALS: [Refusal; 18] = [
    (
        only_the_api,
        |_| at("https://other.test/"),
        Admission,
        "origins",
    ),
    (
        only_the_api,
        |_| at("http://api.test/"),
        Admission,
        "origins",
    ),
    (
        only_the_api,
        |_| at("https://api.test:8443/"),
        Admission,
        "origins",
    ),
    (
        only_the_api,
        |_| at("https://api.test.other.test/"),
        Admission,
        "origins",
    ),
    (
        only_the_api,
        |_| at("https://api.test@other.test/"),
        Admission,
        "origins",
    ),
    (
        |b| b.read_only(true),
        |_| request("DELETE", "/all"),
        Admission,
        "read_only",
    ),
    (
        |b| b.read_only(true),
        |_| Request::new("redis", "SET", "a"),
        Admission,
        "read_only",
    ),
    (
        |b| {
            b.read_only(true)
                .mutating(|r| r.target().ends_with("/reset"))
        },
        |_| get("/reset"),
        Admission,
        "read_only",
    ),
    (|b| b.max_calls(0), |_| get("/"), Admission, "max_calls"),
    (
        |b| b.admit(|_| Err("closed on Sundays".into())),
        |_| get("/"),
        Admission,
        "closed on Sundays",
    ),
    (
        |b| b.admit(|r| Err(r.target().into())),
        |b| get(&format!("/{}", key(b))),
        Admission,
        "REDACTED_SHOP_KEY",
    ),
    (
        key_for_the_api,
        |b| at("https://other.test/").with_header("authorization", key(b)),
        Credentials,
        "SHOP_KEY",
    ),
    (
        key_for_the_api,
        |b| at(&format!("https://other.test/?k={}", key(b))),
        Credentials,
        "SHOP_KEY",
    ),
    (
        key_for_the_api,
        |b| at("http://api.test/").with_body(format!("key: {}", key(b))),
        Credentials,
        "SHOP_KEY",
    ),
    (
        key_for_the_api,
        |b| at("https://other.test/").with_header("authorization", basic(b)),
        Credentials,
        "SHOP_KEY",
    ),
    (
        |b| b.checkpoint(|_| false),
        |_| pay("order-1"),
        Checkpoint,
        "checkpoint",
    ),
    (
        |b| b.checkpoint(|key| key == "order-2"),
        |_| pay("order-1"),
        Checkpoint,
        "checkpoint",
    ),
    (
        |b| b.checkpoint(|_| true),
        |_| post("/pay", 5),
        Checkpoint,
        "idempotency key",
    ),
];

fn basic(broker: &Broker) -> String {
    use base64::Engine;
    format!(
        "Basic {}",
        base64::engine::general_purpose::STANDARD.encode(format!("{}:", key(broker)))
    )
}

#[test]
fn each_refusal_is_the_same_in_every_mode_and_nothing_goes_live() {
    if child::job().is_none() {
        return child::rerun("with a key", &[("SHOP_KEY", &opaque(1))]);
    }
    for (row, (guard, refused, kind, word)) in REFUSALS.into_iter().enumerate() {
        // The call is in the cassette, so only the guard stands in its way.
        let tape = Tape::new();
        let unguarded = tape.broker(Mode::Record);
        Run::of(&unguarded, [(refused(&unguarded), plain("done"))]).passed();
        let before = tape.text();

        let errors = [Mode::Record, Mode::Replay, Mode::Auto, Mode::Verify].map(|mode| {
            let broker = tape.with(guard).broker(mode);
            let run = Run::of(&broker, [(refused(&broker), plain("done"))]);
            assert_eq!(run.sent, [], "row {row} went live in {mode}");
            assert_mentions(run.failed(kind), &[word]);
            run.answers[0].clone().unwrap_err()
        });
        errors
            .iter()
            .for_each(|error| assert_eq!(error, &errors[0], "row {row}"));
        assert_hidden(errors[0].to_string(), &opaque(1), "the report");
        assert_eq!(tape.text(), before);
    }
}

#[test]
fn calls_within_every_guard_pass() {
    if child::job().is_none() {
        return child::rerun("with a key", &[("SHOP_KEY", &opaque(1))]);
    }
    let tape = Tape::new().with(|b| {
        key_for_the_api(only_the_api(b))
            .read_only(true)
            .max_calls(3)
            .admit(|_| Ok(()))
    });
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let signed = at("https://API.test:443/").with_header("authorization", key(&broker));
        let calls = [signed, request("HEAD", "/"), request("OPTIONS", "/")]
            .map(|request| (request, Default::default()));
        Run::of(&broker, calls).passed();
    }
}

#[test]
fn the_checkpoint_is_asked_for_the_real_key_of_each_mutating_call() {
    let tape = Tape::new();
    for (mode, key) in [(Mode::Record, "first"), (Mode::Replay, "second")] {
        let asked = Arc::new(Mutex::new(Vec::new()));
        let log = asked.clone();
        let checkpoint = move |key: &str| {
            log.lock().unwrap().push(key.to_owned());
            true
        };
        let in_query = post(&format!("/pay?idempotency_key={key}"), 5);
        let in_form = upload("/pay", FORM, format!("idempotency_key={key}"));
        let calls = [
            get("/"),
            pay(key),
            in_query,
            in_form,
            post("/pay", json!({"idempotencyKey": key})),
        ];
        Run::of(
            &tape.builder(mode).checkpoint(checkpoint).build().unwrap(),
            calls.map(|call| (call, plain(""))),
        )
        .passed();
        assert_eq!(*asked.lock().unwrap(), [key; 4]);
    }
}

#[test]
fn a_function_call_is_not_mutating_and_has_no_origin() {
    let tape = Tape::new().with(|b| only_the_api(b).read_only(true).checkpoint(|_| false));
    assert_eq!(tape.passing(Mode::Record, || call("now", &(), || 7)), 7);
}

#[test]
fn a_credential_that_is_no_longer_sent_fails_by_name() {
    for name in ["authorization", "x-api-key"] {
        let tape = recorded([(get("/me").with_header(name, opaque(1)), plain("Ada"))]);
        for mode in [Mode::Replay, Mode::Auto, Mode::Verify] {
            let run = tape.play(mode, [(get("/me"), plain("nobody"))]);
            assert_mentions(run.failed(Credentials), &[name]);
            assert_eq!(run.sent, []);
        }
    }
}

#[test]
fn one_call_recorded_with_and_without_a_credential_replays() {
    let calls = [
        (get("/me"), plain("who?")),
        (
            get("/me").with_header("authorization", opaque(1)),
            plain("Ada"),
        ),
    ];
    assert_eq!(
        recorded(calls.clone())
            .replay(calls.map(|(request, _)| request))
            .texts(),
        ["who?", "Ada"]
    );
}
