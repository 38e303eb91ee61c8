//! Secrets in the arguments and results of `call`.

use replay_runtime::{ErrorKind, Mode, call};
use serde_json::{Value, json};

use crate::support::play::panic_of;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{
    Encoding, assert_hidden, awkward, github, jwt, jwt_claims, opaque, private_key,
};

fn login(issued: &str) -> String {
    let answer = call("login", &(), || json!({"auth": {"access_token": issued}}));
    answer["auth"]["access_token"].as_str().unwrap().to_owned()
}

#[test]
fn credentials_in_arguments_are_not_stored_and_replay_with_other_values() {
    let connect = |seed: u64| {
        let url = format!("postgres://robot:{}@db.test/shop", opaque(seed + 2));
        call(
            "connect",
            &json!({"api_key": opaque(seed), "Authorization": opaque(seed + 1), "url": url}),
            || seed,
        )
    };
    let tape = Tape::new();
    tape.passing(Mode::Record, || connect(1));
    [1, 2, 3]
        .map(opaque)
        .iter()
        .for_each(|secret| assert_hidden(tape.contents(), secret, "the file"));
    assert_eq!(tape.passing(Mode::Replay, || connect(11)), 1);
}

#[test]
fn two_logins_get_their_own_placeholders_and_record_the_same_file_again() {
    let flow = |seed: u64, order: [usize; 2]| {
        let tokens = [login(&opaque(seed)), login(&opaque(seed + 1))];
        (
            order.map(|user| call("whoami", &tokens[user], || user)),
            tokens,
        )
    };
    let (tape, again) = (Tape::new(), Tape::new());
    assert_eq!(
        tape.passing(Mode::Record, || flow(1, [0, 1])).1,
        [1, 2].map(opaque)
    );
    assert_omits(tape.contents(), &[&opaque(1), &opaque(2)]);
    assert_eq!(tape.passing(Mode::Replay, || flow(9, [1, 0])).0, [1, 0]);
    again.passing(Mode::Record, || flow(3, [0, 1]));
    assert_eq!(again.text(), tape.text());
}

#[test]
fn auto_refuses_to_pass_on_a_replayed_placeholder() {
    let tape = Tape::new();
    tape.passing(Mode::Record, || login(&opaque(1)));
    let (panic, verdict) = tape.within(Mode::Auto, || {
        panic_of(|| call::<u8>("whoami", &login(""), || unreachable!()))
    });
    assert_mentions(panic, &["RECORD=1"]);
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Placeholder);
}

#[test]
fn an_echoed_secret_is_replaced_or_nothing_is_written() {
    for encoding in Encoding::TEXTUAL {
        let (tape, context) = (Tape::new(), format!("{encoding:?}"));
        let echo = || {
            call("echo", &json!({"password": awkward(1)}), || {
                format!("/keys/{}", encoding.text(&awkward(1)))
            })
        };
        match tape.within(Mode::Record, echo).1 {
            Ok(_) => {
                assert_hidden(tape.contents(), &awkward(1), &context);
                assert_hidden(tape.passing(Mode::Replay, echo), &awkward(1), &context);
            }
            Err(error) => {
                assert!(
                    error.kind() == ErrorKind::Secret && tape.is_blank(),
                    "{context}: {error}"
                );
                assert_hidden(error.to_string(), &awkward(1), &context);
            }
        }
    }
}

#[test]
fn a_secret_that_comes_back_as_a_list_of_bytes_is_not_written() {
    for (password, result) in [(opaque(1), opaque(1)), (String::new(), github(2))] {
        let tape = Tape::new();
        let (_, verdict) = tape.within(Mode::Record, || {
            call("read", &json!({"password": password}), || {
                result.into_bytes()
            })
        });
        assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Secret);
    }
}

#[test]
fn a_token_that_no_rule_names_stops_the_write() {
    for value in [github(1), private_key("RSA ")] {
        let tape = Tape::new();
        let error = tape
            .within(Mode::Record, || {
                call("read", &(), || json!({"note": value}))
            })
            .1
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Secret);
        assert_mentions(&error, &["$.note", "redact", "public"]);
        assert_hidden(
            error.to_string(),
            value.lines().nth(1).unwrap_or(&value),
            "the report",
        );
        assert!(tape.is_blank());
    }
}

#[test]
fn a_miss_does_not_show_the_key() {
    let tape = Tape::new();
    let geo = |city: &str| call("geo", &json!({"api_key": opaque(1), "city": city}), || 1);
    tape.passing(Mode::Record, || geo("Oslo"));
    let (panic, verdict) = tape.within(Mode::Replay, || panic_of(|| geo("Lima")));
    assert_mentions(&panic, &["Oslo", "Lima"]);
    assert_hidden(format!("{panic} {verdict:?}"), &opaque(1), "the miss");
}

#[test]
fn a_short_password_changes_only_where_it_stands() {
    let answer = json!({"category": "cat", "max_tokens": 5, "token_type": "bearer", "next_page_token": "abc"});
    let tape = Tape::new();
    let ask = |live: Value| {
        call(
            "ask",
            &json!({"password": "cat", "api_key": "", "pet": "cat"}),
            || live,
        )
    };
    tape.passing(Mode::Record, || ask(answer.clone()));
    assert_eq!(tape.passing(Mode::Replay, || ask(Value::Null)), answer);
    let stored: Value =
        serde_json::from_slice(tape.cassette().entries()[0].request().unwrap().body()).unwrap();
    assert_eq!([&stored["password"], &stored["pet"]], ["REDACTED", "cat"]);
}

#[test]
fn a_jwt_still_parses_and_keeps_only_its_expiry() {
    let tape = Tape::new();
    tape.passing(Mode::Record, || {
        login(&jwt(r#"{"sub":"robot-17","exp":4102444800}"#))
    });
    let claims = jwt_claims(&tape.passing(Mode::Replay, || login("")));
    assert_eq!(claims["exp"], 4_102_444_800_u64);
    assert_omits(claims.to_string(), &["robot-17"]);
}

#[test]
fn a_result_is_a_secret_if_its_functions_name_says_so() {
    for (name, is_secret) in [
        ("Vault::access_token", true),
        ("get_api_key", true),
        ("log_in", true),
        ("user_for_token", false),
        ("Tokens::checksum", false),
    ] {
        let results = || {
            (
                call(name, &1, || opaque(1)),
                call(name, &2, || Ok::<_, ()>(opaque(2))),
            )
        };
        let tape = Tape::new();
        assert_eq!(tape.passing(Mode::Record, results).0, opaque(1));
        let (bare, wrapped) = tape.passing(Mode::Replay, results);
        for (result, real) in [(bare, opaque(1)), (wrapped.unwrap(), opaque(2))] {
            assert_eq!(
                result.starts_with("REDACTED"),
                is_secret,
                "{name}: {result}"
            );
            assert_eq!(tape.text().contains(&real), !is_secret, "{name}");
        }
    }
}
