//! Secrets that the client sends under a well-known name.

use replay_runtime::{ErrorKind, Mode, Request, Response, TransportError, TransportErrorKind};
use serde_json::json;

use crate::record_without_leaking;
use crate::support::messages::{
    FORM, get, json_of, multipart, ok, plain, post, text_of, typed, upload,
};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{Encoding, assert_hidden, awkward, opaque};

/// The secret goes live but is not stored, even where it is echoed, and any other value replays.
#[track_caller]
fn assert_redacted(place: &str, request: impl Fn(&str) -> Request) {
    let tape = Tape::new();
    let run = tape.record([(
        request(&opaque(1)),
        plain(format!("you sent {}.", opaque(1))),
    )]);
    assert_eq!(run.sent, [request(&opaque(1))], "{place}");
    assert_hidden(tape.contents(), &opaque(1), place);
    for other in [&opaque(2), "x"] {
        assert_mentions(
            &tape.replay([request(other)]).texts()[0],
            &["you sent REDACTED"],
        );
    }
}

#[test]
fn credential_headers_are_redacted_in_any_protocol() {
    let names = "Authorization Proxy-Authorization X-Api-Key api-key apikey X-Auth-Token X-Goog-Api-Key Private-Token \
                 X-Amz-Security-Token X-Vault-Token Ocp-Apim-Subscription-Key X-Shopify-Access-Token DD-API-KEY \
                 X-Forwarded-Authorization X-Api-Key-V2";
    for protocol in ["http", "amqp"] {
        let bare = || Request::new(protocol, "GET", "https://api.test/");
        names
            .split_whitespace()
            .for_each(|name| assert_redacted(name, |secret| bare().with_header(name, secret)));
        for scheme in ["Bearer", "token", "Bot"] {
            assert_redacted(scheme, |secret| {
                bare().with_header("authorization", format!("{scheme} {secret}"))
            });
        }
        assert_redacted("cookie", |secret| {
            bare().with_header("Cookie", format!("theme=dark; sid={secret}"))
        });
    }
}

#[test]
fn credential_fields_are_redacted_in_any_spelling_and_any_kind_of_body() {
    let names = "api_key apiKey API-KEY access_token AccessToken refresh_token client_secret clientSecret password \
                 passwd new_password private_key secret_access_key client_assertion password2 passWord db_pass \
                 apiKeyV2 AWSSecretKey secretaccesskey secret_key_base private_key_pem passwordConfirm token auth";
    for name in names.split_whitespace() {
        assert_redacted(name, |secret| get(&format!("/?q=1&{name}={secret}")));
        assert_redacted(name, |secret| {
            upload("/", FORM, format!("{name}={secret}&q=1"))
        });
        assert_redacted(name, |secret| post("/", json!({"users": [{name: secret}]})));
        assert_redacted(name, |secret| multipart("B", &[("q", "1"), (name, secret)]));
    }
}

#[test]
fn a_password_in_a_url_is_redacted() {
    for scheme in ["http", "postgres"] {
        assert_redacted(scheme, |secret| {
            Request::new(
                scheme,
                "GET",
                format!("{scheme}://robot:{secret}@api.test/db"),
            )
        });
    }
}

#[test]
fn a_password_inside_basic_credentials_is_learned() {
    let basic = |secret: &str| format!("Basic {}", Encoding::Base64(2).text(secret));
    let request = get("/").with_header("authorization", basic(&opaque(1)));
    let answer = Tape::new().round_trip(request, plain(format!("wrong password {}!", opaque(1))));
    assert_mentions(text_of(&answer), &["wrong password REDACTED"]);
}

#[test]
fn an_echo_in_any_encoding_is_replaced_or_nothing_is_written() {
    let (secret, signed) = (awkward(1), get("/").with_header("x-api-key", awkward(1)));
    for encoding in Encoding::TEXTUAL.into_iter().chain(Encoding::BINARY) {
        let echo = typed(
            "text/plain",
            [b"/keys/", &*encoding.apply(&secret)].concat(),
        );
        let written =
            record_without_leaking([(signed.clone(), echo)], &secret, &format!("{encoding:?}"))
                .is_some();
        assert!(
            written
                || !matches!(
                    encoding,
                    Encoding::Plain | Encoding::Percent | Encoding::EscapedSlashes
                )
        );
    }
}

#[test]
fn a_secret_is_replaced_in_calls_made_before_it_was_learned() {
    let calls = |secret: &str| {
        [
            get(&format!("/keys/{secret}")),
            get("/").with_header("x-api-key", secret),
        ]
    };
    let tape = recorded(calls(&opaque(1)).map(|request| (request, plain(opaque(1)))));
    assert_hidden(tape.contents(), &opaque(1), "the file");
}

#[test]
fn a_short_password_with_a_digit_is_replaced_where_it_is_a_whole_word() {
    let answer = Tape::new().round_trip(
        post("/", json!({"password": "hunter2"})),
        plain("hunter2? No. See hunter23."),
    );
    assert_eq!(answer.body(), "REDACTED? No. See hunter23.");
}

#[test]
fn a_secret_in_a_transport_error_is_replaced() {
    let failure = TransportError::new(
        TransportErrorKind::Refused,
        format!("can't reach /geo?api_key={}", opaque(1)),
    );
    let call = (
        get(&format!("/geo?api_key={}", opaque(1))),
        Response::new().with_error(failure),
    );
    let (request, tape) = (call.0.clone(), Tape::new());
    let live = tape.record([call]).answers.remove(0).unwrap_err();
    assert_hidden(
        [tape.contents(), format!("{live:?}").into()].concat(),
        &opaque(1),
        "the file and the error",
    );
    assert_eq!(tape.replay([request]).answers, [Err(live)]);
}

#[test]
fn no_report_or_debug_output_shows_a_key() {
    let geo = |city| {
        post(
            &format!("/geo?api_key={}&q={city}", opaque(1)),
            json!({"password": opaque(1), "q": city}),
        )
    };
    let tape = recorded([(geo("Oslo"), plain(""))]);
    let builder = tape.builder(Mode::Replay);
    let mut shown = format!(
        "{builder:?} {:?} {:?}",
        geo("Lima").with_header("x", opaque(1)),
        plain(opaque(1))
    );
    let broker = builder.build().unwrap();
    let error = broker.client().send(geo("Lima")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Miss);
    shown += &format!(
        "{error} {error:#?} {broker:#?} {:?} {:?}",
        broker.client(),
        broker.finish()
    );
    assert_hidden(shown, &opaque(1), "the output");
}

#[test]
fn a_short_or_empty_secret_changes_only_where_it_stands() {
    let answer =
        r#"{"category":"cat","max_tokens":5,"token_type":"bearer","next_page_token":"abc"}"#;
    let (tape, login) = (
        Tape::new(),
        upload("/cat?api_key=", FORM, "password=cat&pet=cat"),
    );
    assert_eq!(tape.round_trip(login, ok(answer)).body(), answer);
    assert_omits(tape.contents(), &["password=cat"]);
    assert_mentions(tape.text(), &["pet=cat", "/cat"]);
}

#[test]
fn a_redacted_field_keeps_its_json_type() {
    let replayed = json_of(&Tape::new().round_trip(
        get("/"),
        ok(r#"{"password":918273,"api_key":null,"passwd":true}"#),
    ));
    assert_eq!(
        replayed,
        json!({"password": 0, "api_key": null, "passwd": true})
    );
}
