//! Values that only their surroundings show to be secrets, or to be none.

use replay_runtime::{ErrorKind, Mode, Request, Response};
use serde_json::{Value, json};

use crate::assert_settled;
use crate::support::messages::{get, header, json_of, ok, plain, post, text_of, typed, upload};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{opaque, shaped};

/// Whether a body is stored as it is when it is sent to `path`, and when it comes from there.
#[track_caller]
fn is_kept(path: &str, body: &Value) -> [bool; 2] {
    let sent = recorded([(post(path, body), plain(""))]);
    let received = recorded([(get(path), ok(body))]);
    assert_settled(&sent, path);
    assert_settled(&received, path);
    let request = sent.cassette().entries()[0].request().unwrap().clone();
    [
        serde_json::from_slice::<Value>(request.body()).unwrap() == *body,
        json_of(received.cassette().entries()[0].response()) == *body,
    ]
}

#[test]
fn a_key_beside_a_title_that_names_a_secret_is_replaced() {
    let key = shaped("<hex:64>", 1);
    for (body, expected) in [
        (json!({"name": "Admin API Key", "key": key}), false),
        (json!({"title": "Deploy token", "value": key}), false),
        (json!({"key": format!("linux-auth-{key}")}), true),
        (json!({"name": "Build cache", "key": key}), true),
        (json!({"name": "Admin API Key", "key": "admin-2"}), true),
    ] {
        assert_eq!(is_kept("/", &body), [expected; 2], "{body}");
    }
}

#[test]
fn the_path_tells_a_public_key_from_a_secret_one() {
    let base64 = json!({"key": shaped("<base64:43>=", 1)});
    let hex = json!({"key": shaped("<hex:64>", 1)});
    for (path, body, expected) in [
        ("/actions/secrets/public-key", &base64, true),
        ("/public_keys/7?page=1", &base64, true),
        ("/actions/secrets", &base64, false),
        ("/public/settings", &base64, false),
        ("/keys", &hex, false),
        ("/keys/0bea7c", &hex, false),
        ("/api-keys/7", &hex, false),
        ("/caches", &hex, true),
    ] {
        assert_eq!(is_kept(path, body), [expected; 2], "{path}");
    }
    let private = json!({"private_key": base64["key"]});
    assert_eq!(is_kept("/public-key", &private), [false; 2]);
}

#[test]
fn a_schema_and_a_packages_features_are_stored_unchanged() {
    let needs = ["dep:secrecy", "argon2", "base64", "serde/derive", "sha2"];
    for body in [
        json!({"columns": {"name": "text", "password": "text"}}),
        json!({"columns": {"code": "char(60)", "password": "char(60)"}}),
        json!({"api_key": "character varying(64) NOT NULL", "password": "Option<String>"}),
        json!({"features": {"secret": needs, "password": needs, "default": needs}}),
    ] {
        assert_eq!(is_kept("/", &body), [true; 2], "{body}");
    }
    for body in [
        json!({"password": "text123"}),
        json!({"password": "char(60)-x7"}),
        json!({"password": ["argon2id"]}),
        json!({"features": {"password": "hunter2"}}),
        json!({"features": {"secret": [opaque(1)]}}),
    ] {
        assert_eq!(is_kept("/", &body), [false; 2], "{body}");
    }
}

#[test]
fn a_password_that_reads_like_a_label_and_a_pin_are_replaced() {
    for body in [
        json!({"password": "SuperSecret"}),
        json!({"password": "Sunshine"}),
        json!({"password": "4821"}),
        json!({"otp": "4821"}),
        json!({"pin": "4821"}),
        json!({"cardPin": 482_193}),
    ] {
        assert_eq!(is_kept("/", &body), [false; 2], "{body}");
    }
    for body in [
        json!({"pin": 13}),
        json!({"pin": "GPIO17"}),
        json!({"pin": {"cid": opaque(1)}}),
        json!({"pin_code": "560001", "shipping": "1200"}),
    ] {
        assert_eq!(is_kept("/", &body), [true; 2], "{body}");
    }
    for label in ["SecretString", "Wachtwoord", "Required"] {
        assert!(is_kept("/", &json!({"password": label}))[1], "{label}");
    }
}

#[test]
fn a_session_id_is_replaced_only_if_it_looks_like_a_token() {
    for (shape, expected) in [
        ("<alnum:40>", false),
        ("<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>", true),
    ] {
        let body = json!({"session_id": shaped(shape, 1)});
        assert_eq!(is_kept("/", &body), [expected; 2], "{shape}");
    }
}

#[test]
fn a_value_that_a_conflict_names_is_replaced() {
    let conflict = |column| json!({"detail": format!("Key ({column})=({}) exists.", opaque(1))});
    assert_eq!(is_kept("/", &conflict("api_key")), [false; 2]);
    assert_eq!(is_kept("/", &conflict("slug")), [true; 2]);
}

#[test]
fn a_known_secret_that_is_cut_short_is_replaced() {
    let key = shaped("<alnum:80>", 1);
    let answer = Tape::new().round_trip(
        get("/").with_header("x-api-key", &key),
        plain(format!("row (1,{}...) or {}...", &key[..64], &key[..8])),
    );
    let expected = format!("row (1,REDACTED...) or {}...", &key[..8]);
    assert_eq!(text_of(&answer), expected);
}

fn with_cookie(cookie: &str) -> Request {
    get("/").with_header("cookie", cookie)
}

#[test]
fn a_cookie_is_kept_only_if_both_its_name_and_its_value_are_a_preferences() {
    let random = format!("theme={}", shaped("<alpha:24>", 1));
    for (cookie, is_kept) in [
        ("theme=dark", true),
        ("lang=en", true),
        ("NEXT_LOCALE=pt-BR", true),
        ("tz=Europe%2FBerlin", true),
        ("user=admin", false),
        ("auth_mode=letmein", false),
        ("theme=d4rk-77", false),
        (&random, false),
    ] {
        let setting = Response::new().with_header("set-cookie", format!("{cookie}; Path=/"));
        let tape = Tape::new();
        let answer = tape.round_trip(with_cookie(cookie), setting);
        let stored = header(&answer, "set-cookie").unwrap();
        assert_eq!(stored.contains(cookie), is_kept, "{stored}");
        assert_eq!(tape.text().contains(cookie), is_kept, "{cookie}");
        assert_settled(&tape, cookie);
    }
    let tape = Tape::new().with(|builder| builder.redact(["header:cookie"]));
    tape.record([(with_cookie("theme=dark"), plain(""))]);
    assert_omits(tape.text(), &["dark"]);
}

#[test]
fn another_preference_is_another_call() {
    let tape = recorded([(with_cookie("lang=en; sid=1"), plain("hello"))]);
    tape.replay([with_cookie("sid=2; lang=en")]);
    let german = (with_cookie("lang=de; sid=1"), plain(""));
    let report = tape.play(Mode::Replay, [german]).failed(ErrorKind::Miss);
    assert_mentions(report, &["lang=de"]);
}

#[test]
fn a_login_in_a_line_protocol_is_replaced() {
    let message = |line: &str, secret: &str| upload("/", "text/plain", line.replace('X', secret));
    for line in [
        "PASS oauth:X",
        "CAP LS\r\nPASS X\r\nNICK ada\r\n",
        "AUTH X\n",
        "AUTH ada X",
        "auth X",
        "AUTHENTICATE X",
        "a1 LOGIN ada X\r\n",
        "PRIVMSG NickServ :IDENTIFY ada X",
    ] {
        let tape = recorded([(message(line, "hunter2"), plain("bad hunter2"))]);
        assert_omits(tape.text(), &["hunter2"]);
        assert_settled(&tape, line);
        tape.replay([message(line, "test")]);
    }
    for line in [
        "AUTH PLAIN",
        "AUTHENTICATE +",
        "PASS parse_utf8\nPASS lexer2\n",
        "PASS the salt to table9",
        "pass it on",
    ] {
        let tape = recorded([(message(line, ""), plain(""))]);
        assert_omits(tape.text(), &["REDACTED"]);
    }
}

/// Whether `value` is in the cassette of one call, which must replay.
#[track_caller]
fn is_stored(value: &str, request: Request, response: Response) -> bool {
    let tape = recorded([(request.clone(), response)]);
    assert_settled(&tape, request.target());
    tape.replay([request]).passed();
    tape.text().contains(value)
}

#[test]
fn a_bare_answer_is_a_secret_if_its_path_asks_for_one() {
    let token = opaque(1);
    for (path, answer, expected) in [
        ("/latest/api/token", &token[..], false),
        ("/login", &token, false),
        ("/latest/etag", &token, true),
        ("/login/status", &token, true),
        ("/token", "invalid_grant", true),
    ] {
        for body in [answer.to_owned(), format!("{answer}\n")] {
            assert_eq!(
                is_stored(answer, get(path), plain(body)),
                expected,
                "{path}"
            );
        }
    }
}

#[test]
fn a_session_that_a_login_gives_is_replaced_whatever_its_form() {
    for id in [
        "9f2c4e1ab07d4c55a3e8d61f0b7c92de",
        "3f1c2a9e-7b4d-4e8a-9c21-5d6e7f8a9b0c",
    ] {
        for (path, name, expected) in [
            ("/login", "session_id", false),
            ("/users/sign_in", "sessionId", false),
            ("/authenticate", "session", false),
            ("/login", "user_id", true),
            ("/chats", "session_id", true),
        ] {
            let answer = ok(json!({ name: id }));
            assert_eq!(
                is_stored(id, post(path, 1), answer),
                expected,
                "{path} {name}"
            );
        }
    }
}

#[test]
fn a_login_in_protobuf_with_no_names_keeps_only_who_logs_in() {
    let message = |texts: [&str; 2]| {
        let field = |(number, text): (u8, &str)| {
            [&[number << 3 | 2, text.len() as u8], text.as_bytes()].concat()
        };
        let fields = Vec::from_iter((1..).zip(texts).flat_map(field));
        [&[0, 0, 0, 0, fields.len() as u8][..], &fields].concat()
    };
    let token = opaque(1);
    for [user, password] in [["ada77@example.com", "tulip-Garden-77!"], ["ada", "tulip"]] {
        for (method, expected) in [("/auth.Auth/Login", false), ("/notes.Notes/Add", true)] {
            let request = upload(method, "application/grpc", message([user, password]));
            let response = typed("application/grpc", message(["welcome", &token]));
            let stored = [user, "welcome", password, &token]
                .map(|value| is_stored(value, request.clone(), response.clone()));
            assert_eq!(stored, [true, true, expected, expected], "{method} {user}");
        }
    }
}

#[test]
fn a_short_hash_of_a_password_and_a_routing_key_that_is_a_credential_are_replaced() {
    for (body, expected) in [
        (json!({"password_hash": "xyz123"}), false),
        (json!({"password_hash": "bcrypt"}), true),
        (json!({"routing_key": shaped("<hex:32>", 1)}), false),
        (json!({"routing_key": "orders.created.eu-west-1.v2"}), true),
    ] {
        assert_eq!(is_kept("/", &body), [expected; 2], "{body}");
    }
}

#[test]
fn a_token_in_the_key_of_a_session_is_replaced_but_a_uuid_is_not() {
    let uuid = "3f1c2a9e-7b4d-4e8a-9c21-5d6e7f8a9b0c";
    for (id, expected) in [("Zk3vQ8mVcX5nHg9RwF2kLs7Dy3bT", false), (uuid, true)] {
        for kind in ["session", "app:sessions", "sid"] {
            let request = Request::new("redis-wire", "GET", format!("{kind}:{id}"));
            assert_eq!(is_stored(id, request, Response::new()), expected, "{kind}");
        }
    }
}
