//! `secret("NAME")`. A test that needs the variable runs again in a child that has it.

use replay_runtime::{ErrorKind, Mode, Request, call, secret};
use serde_json::json;

use crate::support::child;
use crate::support::messages::{FORM, get, plain, post, upload};
use crate::support::play::{Run, panic_of, recorded};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{Encoding, assert_hidden, awkward, opaque};

const NAME: &str = "SHOP_KEY";

/// The key, in places where no name gives it away.
fn uses(key: &str) -> [Request; 5] {
    let escaped = Encoding::Percent.text(key);
    let in_header = get("/").with_header("x-door", key);
    let in_form = upload("/", FORM, format!("k={escaped}"));
    [
        in_header,
        get(&format!("/bot{escaped}/me")),
        get(&format!("/?k={escaped}")),
        post("/", json!([key])),
        in_form,
    ]
}

fn run(tape: &Tape, mode: Mode) -> (String, Run) {
    let broker = tape.broker(mode);
    let key = broker.secret(NAME).unwrap();
    (
        key.clone(),
        Run::of(&broker, uses(&key).map(|request| (request, plain(&key)))).passed(),
    )
}

#[test]
fn the_value_goes_live_and_a_placeholder_replays() {
    if child::job().is_none() {
        return child::rerun("with a key", &[(NAME, &awkward(1))]);
    }
    let tape = Tape::new();
    let (key, recording) = run(&tape, Mode::Record);
    assert_eq!((&key, recording.sent), (&awkward(1), uses(&key).to_vec()));
    assert_hidden(tape.contents(), &key, "the file");

    let (placeholder, replay) = run(&tape, Mode::Replay);
    assert_eq!(
        (&*placeholder, replay.texts()),
        ("REDACTED_SHOP_KEY", vec![placeholder.clone(); 5])
    );
    let (auto, verify) = (run(&tape, Mode::Auto).1, run(&tape, Mode::Verify).1);
    assert_eq!(
        (
            auto.sent.len(),
            auto.outcome().saved(),
            verify.outcome().changes().len()
        ),
        (0, false, 0)
    );
    assert_eq!(
        [auto.texts(), verify.texts()],
        [[&*key; 5]; 2],
        "a caller who holds the value gets it back"
    );
}

#[test]
fn the_value_is_replaced_in_a_function_call() {
    if child::job().is_none() {
        return child::rerun("with a key", &[(NAME, &awkward(1))]);
    }
    let tape = Tape::new();
    let connect = || {
        call("connect", &secret(NAME), || {
            format!("welcome, {}", secret(NAME))
        })
    };
    assert_eq!(
        tape.passing(Mode::Record, connect),
        format!("welcome, {}", awkward(1))
    );
    assert_hidden(tape.contents(), &awkward(1), "the file");
    assert_eq!(
        tape.passing(Mode::Replay, connect),
        "welcome, REDACTED_SHOP_KEY"
    );
}

/// Records and replays what `flow` sends, and gives the file.
fn round_trip(flow: impl Fn() -> Vec<Request>) -> String {
    let tape = Tape::new();
    for mode in [Mode::Record, Mode::Replay, Mode::Auto] {
        let broker = tape.broker(mode);
        let _entered = broker.enter();
        let run = Run::of(
            &broker,
            flow().into_iter().map(|request| (request, plain("in"))),
        )
        .passed();
        assert_eq!(run.sent.is_empty(), mode != Mode::Record);
    }
    tape.text()
}

#[test]
fn a_short_value_is_replaced_where_it_is_a_whole_field() {
    if child::job().is_none() {
        return child::rerun("with a short key", &[(NAME, "k9z7")]);
    }
    let whole_fields = || {
        uses(&secret(NAME))
            .into_iter()
            .filter(|request| !request.target().contains("bot"))
            .collect()
    };
    assert_omits(round_trip(whole_fields), &["k9z7"]);
}

#[test]
fn a_word_replays_where_it_also_stands_by_chance() {
    if child::job().is_none() {
        return child::rerun("with words", &[("SHOP_USER", "admin"), (NAME, "postgres")]);
    }
    round_trip(|| {
        let database = Request::new(
            "sql",
            "CONNECT",
            format!("postgres://app:{}@db.test/postgres", secret(NAME)),
        );
        vec![
            get(&format!("/users/{}", secret("SHOP_USER"))),
            get("/admin/stats"),
            database,
        ]
    });
}

#[test]
fn values_that_are_joined_or_equal_replay() {
    if child::job().is_none() {
        return child::rerun(
            "with three",
            &[
                (NAME, &opaque(1)),
                ("SHOP_PIN", &opaque(2)),
                ("SHOP_COPY", &opaque(2)),
            ],
        );
    }
    let file = round_trip(|| {
        let joined = post(
            "/login",
            json!({"password": secret(NAME) + &secret("SHOP_PIN")}),
        );
        vec![
            joined,
            get(&format!("/{}/{}", secret("SHOP_PIN"), secret("SHOP_COPY"))),
        ]
    });
    assert_omits(file, &[&opaque(1), &opaque(2)]);
}

#[test]
fn an_unset_variable_is_an_error_only_when_going_live() {
    let tape = recorded([]);
    assert_eq!(
        tape.passing(Mode::Replay, || secret("SHOP_UNSET")),
        "REDACTED_SHOP_UNSET"
    );
    for mode in [Mode::Record, Mode::Verify] {
        assert_eq!(
            tape.broker(mode).secret("SHOP_UNSET").unwrap_err().kind(),
            ErrorKind::Settings
        );
        assert_mentions(
            tape.within(mode, || panic_of(|| secret("SHOP_UNSET"))).0,
            &["SHOP_UNSET"],
        );
    }
}
