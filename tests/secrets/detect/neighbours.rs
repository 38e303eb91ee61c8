//! Secrets whose names are above them, beside them, or followed by other words.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{ErrorKind, Mode, Response, call};
use serde_json::json;

use crate::assert_settled;
use crate::support::messages::{get, header, ok, plain, post, typed, upload};
use crate::support::play::{Call, recorded};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, shaped};

fn machine_made(seed: u64) -> String {
    shaped("<alnum:24>", seed)
}

/// Each call that `calls` makes of a secret is recorded, and without it.
#[track_caller]
fn assert_replaced(calls: impl Fn(&str) -> Vec<Call>) {
    for secret in (0..5).map(machine_made) {
        for (index, call) in calls(&secret).into_iter().enumerate() {
            let context = format!("call {index}");
            let tape = recorded([call]);
            assert_hidden(tape.contents(), &secret, &context);
            assert_settled(&tape, &context);
        }
    }
}

/// A call that sends each body, and one that receives it.
fn both_ways(content_type: &str, bodies: impl IntoIterator<Item: ToString>) -> Vec<Call> {
    let calls = |body: String| {
        [
            (upload("/", content_type, body.clone()), plain("")),
            (get("/"), typed(content_type, body)),
        ]
    };
    let bodies = bodies.into_iter().map(|body| body.to_string());
    bodies.flat_map(calls).collect()
}

#[test]
fn a_secret_one_level_below_its_name_is_replaced() {
    assert_replaced(|secret| {
        let bodies = [
            json!({"password": {"S": secret}}),
            json!({"api_key": {"id": 1, "key": secret}}),
            json!({"secrets": {"STRIPE": secret}}),
        ];
        both_ways("application/json", bodies)
    });
}

#[test]
fn a_name_with_a_suffix_still_announces_a_secret() {
    let names = [
        "password_new",
        "password_hash",
        "api_key_prod",
        "secret_id",
        "recovery_code",
        "tsig_key_value",
        "authCode",
    ];
    assert_replaced(|secret| {
        let mut calls = both_ways("application/json", names.map(|name| json!({name: secret})));
        calls.push((get("/").with_header("x-api-key-bin", secret), plain("")));
        calls
    });
}

#[test]
fn a_value_beside_its_name_is_replaced() {
    assert_replaced(|secret| {
        let member = format!("<name>password</name><value><string>{secret}</string></value>");
        let xml = [
            format!("<struct><member>{member}</member></struct>"),
            format!(r#"<appSettings><add key="ApiKey" value="{secret}"/></appSettings>"#),
        ];
        let json = [
            json!({"args": ["--user", "ada", "--password", secret]}),
            json!({"Name": "/shop/db", "Type": "SecureString", "Value": secret}),
        ];
        [
            both_ways("text/xml", xml),
            both_ways("application/json", json),
        ]
        .concat()
    });
}

#[test]
fn a_secret_in_yaml_is_replaced() {
    assert_replaced(|secret| {
        let block = format!("db:\n  password: |\n    {secret}\n  user: ada\n");
        let kubeconfig = format!("users:\n- name: admin\n  user:\n    token: {secret}\n");
        let packed = json!({"kubeconfig": STANDARD.encode(kubeconfig)});
        [
            both_ways("application/yaml", [block]),
            both_ways("application/json", [packed]),
        ]
        .concat()
    });
}

#[test]
fn a_name_in_an_attribute_on_another_line_or_before_a_space_counts() {
    assert_replaced(|secret| {
        let texts = [
            format!(r#"<property name="password">{secret}</property>"#),
            format!("api_keys:\n  - {secret}\n"),
            format!("secrets:\n  stripe: {secret}\n"),
            format!(r#"password := "{secret}""#),
            format!("CREATE USER ada IDENTIFIED BY '{secret}'"),
            format!("Invalid API key: {secret}"),
            format!("sent Bearer {secret} twice"),
        ];
        both_ways("text/plain", texts)
    });
}

#[test]
fn a_password_that_an_error_echoes_is_replaced() {
    assert_replaced(|secret| {
        let bodies = [
            json!({"errors": {"password": secret}}),
            json!({"errors": [{"field": "password", "rejectedValue": secret}]}),
        ];
        bodies.map(|body| (get("/"), ok(body))).to_vec()
    });
}

#[test]
fn a_password_in_a_result_of_bytes_is_replaced() {
    let read = |seed| {
        let url = format!("postgres://ada:{}@db.test/shop", machine_made(seed));
        String::from_utf8(call("read", &(), || url.into_bytes())).unwrap()
    };
    let tape = Tape::new();
    tape.passing(Mode::Record, || read(1));
    let replayed = tape.passing(Mode::Replay, || read(2));
    assert_eq!(replayed, "postgres://ada:REDACTED_password_1@db.test/shop");
}

#[test]
fn a_password_in_cbor_is_replaced_and_its_length_follows() {
    let map = |text: &str| {
        [
            b"\xa1\x68password\x78",
            &[text.len() as u8][..],
            text.as_bytes(),
        ]
        .concat()
    };
    for tape in [Tape::new(), Tape::new().with(|b| b.redact(["$..password"]))] {
        let answer = tape.round_trip(get("/"), typed("application/cbor", map(&machine_made(1))));
        assert_eq!(
            answer.body(),
            &b"\xa1\x68password\x73REDACTED_password_1"[..]
        );
    }
}

#[test]
fn a_secrets_name_in_a_body_that_cannot_be_parsed_is_refused() {
    let secret = machine_made(1);
    let body = [b"\x00\xff\x08password\x18", secret.as_bytes(), b"\xfe"].concat();
    for content_type in ["application/octet-stream", "application/cbor"] {
        let tape = Tape::new();
        let run = tape.play(Mode::Record, [(get("/"), typed(content_type, &*body))]);
        let report = run.failed(ErrorKind::Secret);
        assert_mentions(&report, &["`password`", "public = [\"$\"]"]);
        assert_hidden(report, &secret, content_type);
        assert!(tape.is_blank());
    }
}

#[test]
fn joined_and_nameless_cookies_are_replaced() {
    let setting = |cookies: String| Response::new().with_header("set-cookie", cookies);
    assert_replaced(|secret| {
        vec![
            (get("/"), setting(format!("a=1; Path=/, sid={secret}"))),
            (get("/"), setting(format!("{secret}Ag==; Path=/"))),
            (
                get("/").with_header("cookie", format!("{secret}Ag==")),
                plain(""),
            ),
        ]
    });
    let dated = "a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT; Path=/";
    let answer = Tape::new().round_trip(get("/"), setting(dated.into()));
    assert_mentions(header(&answer, "set-cookie").unwrap(), &["Jan 2100"]);
}

#[test]
fn the_signature_of_a_signed_url_is_replaced() {
    assert_replaced(|secret| {
        let queries = [
            format!("Expires=4102444800&Signature={secret}&Key-Pair-Id=K2JCJMDEHXQW5F"),
            format!("AWSAccessKeyId=id&Signature={secret}%3D&Expires=4102444800"),
        ];
        let link = |query| ok(json!({"url": format!("https://cdn.test/a.png?{query}")}));
        queries.map(|query| (get("/"), link(query))).to_vec()
    });
}

#[test]
fn a_secret_that_was_replaced_may_differ_in_replay() {
    let login = |seed| post("/", json!({"password": {"S": machine_made(seed)}}));
    assert!(Tape::new().matches(login(1), login(2)));
}
