//! Named secrets inside other notations, with values that people choose.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{ErrorKind, Mode, Request};
use serde_json::json;

use crate::support::messages::{FORM, JSON, get, header, json_of, ok, plain, post, upload};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{Encoding, awkward, jwt, opaque};

/// Neither end of the password is stored, and a dummy replays.
#[track_caller]
fn assert_replaced(password: &str, request: impl Fn(&str) -> Request) {
    let tape = recorded([(request(password), plain("in"))]);
    assert_omits(
        tape.contents(),
        &[&password[..6], &password[password.len() - 6..]],
    );
    assert_eq!(tape.replay([request("x")]).texts(), ["in"]);
}

#[test]
fn a_quoted_password_is_replaced_whole() {
    let places: [fn(&str) -> Request; 10] = [
        |s| {
            post(
                "/",
                json!({"query": format!("mutation {{ login(password: {}) {{ id }} }}", json!(s))}),
            )
        },
        |s| post("/", json!({"message": json!({"password": s}).to_string()})),
        |s| {
            post(
                "/",
                json!({"a": json!({"b": json!({"password": s}).to_string()}).to_string()}),
            )
        },
        |s| get("/").with_header("x-arguments", json!({"password": s}).to_string()),
        |s| {
            upload(
                "/",
                "text/xml",
                format!("<a><Password><![CDATA[{s}]]></Password></a>"),
            )
        },
        |s| {
            upload(
                "/",
                "text/xml",
                format!("<login password=\"{}\"/>", s.replace('"', "&quot;")),
            )
        },
        |s| {
            upload(
                "/",
                "application/toml",
                format!("[db]\npassword = {}\n", json!(s)),
            )
        },
        |s| post("/", json!({"env": [{"name": "DB_PASSWORD", "value": s}]})),
        |s| {
            post(
                "/",
                format!(r#"{{"value":{},"type":"password"}}"#, json!(s)),
            )
        },
        |s| post("/", json!({"password": {"value": s}})),
    ];
    for password in [
        "purple-horse-battery",
        "purple horse 9 staple",
        "Zq<7w>'x\"K\\p;Lm,4)Tt",
    ] {
        places
            .iter()
            .for_each(|place| assert_replaced(password, place));
    }
}

#[test]
fn a_password_with_no_digit_is_replaced_in_settings() {
    let places: [fn(&str) -> Request; 4] = [
        |s| {
            upload(
                "/",
                "application/yaml",
                format!("db:\n  password: {s}\n  user: ada\n"),
            )
        },
        |s| upload("/", "text/plain", format!("A=1\r\nexport DB_PASSWORD={s}")),
        |s| {
            post(
                "/",
                json!({"connection": format!("Server=db; Password={s}; User=ada")}),
            )
        },
        |s| upload("/", FORM, format!("password%5B0%5D={s}")),
    ];
    places
        .iter()
        .for_each(|place| assert_replaced("purple-horse-battery", place));
}

#[test]
fn a_key_in_a_vendors_own_header_is_replaced() {
    for name in ["x-acme-key", "x-amz-server-side-encryption-customer-key"] {
        assert_replaced(&opaque(1), |key| get("/").with_header(name, key));
    }
    assert_mentions(
        recorded([(get("/").with_header("x-cache-key", opaque(1)), plain(""))]).text(),
        &[&opaque(1)],
    );
}

#[test]
fn echoed_headers_keep_their_schemes_and_cookie_names() {
    let echo = |[a, b]: [&str; 2]| json!({"Authorization": format!("token {a}"), "Set-Cookie": format!("sid={b}; Path=/")});
    let replayed = Tape::new().round_trip(get("/"), ok(echo([&opaque(1), &opaque(2)])));
    assert_eq!(
        json_of(&replayed),
        echo(["REDACTED_Authorization_1", "REDACTED_sid_1"])
    );
}

/// The ways in which a request can hold cookies outside a cookie header.
fn requests_with(field: &str, cookies: &str) -> [Request; 3] {
    let pair = format!(
        "{field}={}",
        Encoding::Percent.text(cookies).replace(' ', "+")
    );
    [
        get(&format!("/?{pair}")),
        upload("/", FORM, pair),
        post("/", json!({field: cookies})),
    ]
}

#[test]
fn a_cookie_that_the_request_asked_for_keeps_its_name_and_attributes() {
    for (value, attributes) in [
        (opaque(1), ""),
        (opaque(1), "; Path=/; Secure"),
        ("oatmeal".into(), ""),
    ] {
        let cookie = format!("visit={value}{attributes}");
        for request in requests_with("Set-Cookie", &cookie) {
            let tape = Tape::new();
            let replayed = tape.round_trip(request, plain("").with_header("set-cookie", &cookie));
            assert_eq!(
                header(&replayed, "set-cookie").unwrap(),
                format!("visit=REDACTED_visit_1{attributes}")
            );
            assert_omits(tape.text(), &[&value]);
        }
    }
}

#[test]
fn each_cookie_in_a_field_is_replaced_where_it_is_echoed() {
    for request in requests_with("cookie", &format!("theme=dark; sid={}", opaque(1))) {
        let replayed =
            Tape::new().round_trip(request, ok(json!({"seen": opaque(1), "theme": "dark"})));
        assert_eq!(
            json_of(&replayed),
            json!({"seen": "REDACTED_sid_1", "theme": "dark"})
        );
    }
}

#[test]
fn padded_base64_in_a_cookie_field_is_not_taken_for_a_name() {
    for padding in ["=", "=="] {
        let value = format!("{}{padding}", opaque(1));
        assert_omits(
            recorded([(get("/"), ok(json!({"cookie": value})))]).text(),
            &[&opaque(1)],
        );
        for request in requests_with("cookie", &value) {
            assert_omits(
                recorded([(request, plain("").with_header("set-cookie", &value))]).text(),
                &[&opaque(1)],
            );
        }
    }
}

#[test]
fn a_short_padded_value_in_a_cookie_field_is_replaced() {
    for value in ["cm9ib3Q=", "YWRtaW4=", "dGVzdA==", "c2E="] {
        let text = value.trim_end_matches('=');
        assert_omits(
            recorded([(get("/"), ok(json!({"cookie": value})))]).text(),
            &[text],
        );
        for request in requests_with("cookie", value) {
            assert_omits(recorded([(request, plain(""))]).text(), &[text]);
        }
    }
}

#[test]
fn a_named_secret_in_utf_16_is_refused() {
    let body = Encoding::Utf16Le.apply(&json!({"password": opaque(1)}).to_string());
    Tape::new()
        .play(Mode::Record, [(upload("/", JSON, body), plain(""))])
        .failed(ErrorKind::Secret);
}

#[test]
fn a_signed_grant_is_replaced() {
    assert_replaced(&jwt(r#"{"iss":"robot"}"#), |grant| {
        upload("/token", FORM, format!("assertion={grant}"))
    });
}

#[test]
fn redact_reaches_a_field_that_has_no_path() {
    for (selector, response) in [
        ("$.user.ssn", ok(r#"{"user":{"ssn":"123-45-6789","na"#)),
        ("$..ssn", ok(json!({"message": r#"{"ssn":"123-45-6789"}"#}))),
        ("$..ssn", plain("<user><ssn>123-45-6789</ssn></user>")),
    ] {
        let tape = Tape::new().with(move |builder| builder.redact([selector]));
        tape.record([(get("/"), response)]);
        assert_omits(tape.contents(), &["123-45-6789"]);
    }
}

#[test]
fn a_known_secret_in_two_encodings_or_a_careless_one_is_refused() {
    let (secret, base64) = (awkward(1), |text: &str| STANDARD.encode(text));
    for echo in [
        base64(&base64(&secret)),
        base64(&format!("a={}", Encoding::Percent.text(&secret))),
        base64(&format!("[\"{}\"]", Encoding::EscapedSlashes.text(&secret))),
        STANDARD.encode(Encoding::Utf16Le.apply(&secret)),
        secret.replace('+', " "),
        secret.replace('=', ""),
    ] {
        Tape::new()
            .play(
                Mode::Record,
                [(get("/").with_header("x-api-key", &secret), plain(echo))],
            )
            .failed(ErrorKind::Secret);
    }
}

#[test]
fn a_secret_in_any_header_is_a_credential_that_replay_must_send() {
    for is_sealed in [false, true] {
        let tape = Tape::new().with(move |builder| builder.sealed(is_sealed));
        tape.record([(get("/").with_header("x-acme-key", opaque(1)), plain(""))]);
        tape.replay([get("/").with_header("x-acme-key", "x")])
            .passed();
        tape.replay([get("/")]).failed(ErrorKind::Credentials);
    }
}

#[test]
fn a_secret_is_found_however_the_text_around_it_is_escaped() {
    let places: [fn(&str) -> Request; 4] = [
        |s| get(&format!("/?next=/cb?api_key={s}")),
        |s| upload("/", FORM, format!("next=/cb?api_key={s}")),
        |s| {
            post(
                "/",
                format!(r#"{{"next":"https:\/\/api.test\/cb?a\u003d1\u0026api_key\u003d{s}"}}"#),
            )
        },
        |s| {
            post(
                "/",
                format!(r#"{{"xml":"\u003cPassword\u003e{s}\u003c/Password\u003e"}}"#),
            )
        },
    ];
    places
        .iter()
        .for_each(|place| assert_replaced(&opaque(1), place));
}
