//! Harmless values that look random or have a secret-sounding name are stored unchanged.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use replay_runtime::Mode;
use serde_json::{Value, json};

use crate::support::messages::{get, ok, post, request, typed};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::tokens::shaped;

fn noise(length: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn is_stored_unchanged(body: &Value) -> bool {
    let tape = Tape::new();
    tape.play(Mode::Record, [(post("/", body), ok(body))])
        .verdict
        .is_ok()
        && {
            let entry = tape.cassette().entries()[0].clone();
            [entry.request().unwrap().body(), &entry.response().body()] == [&body.to_string(); 2]
        }
}

#[test]
fn ids_hashes_cursors_and_counts_are_stored_unchanged() {
    let cursor = URL_SAFE_NO_PAD.encode(r#"{"id":4711,"sort":"created_at"}"#);
    let bodies = [
        json!({"sha": shaped("<hex:40>", 1), "digest": shaped("sha256:<hex:64>", 2)}),
        json!({"id": shaped("<hex:8>-<hex:4>-4<hex:3>-a<hex:3>-<hex:12>", 3)}),
        json!({"etag": shaped("W/\"<hex:64>\"", 4), "integrity": shaped("sha512-<base64:86>==", 5)}),
        json!({"cursor": cursor, "next_page_token": cursor, "nextToken": cursor, "continuation_token": cursor}),
        json!({"pageToken": cursor, "nextSyncToken": cursor, "next": format!("{cursor}.{cursor}")}),
        json!({"max_tokens": 5, "token_type": "bearer", "usage": {"input_tokens": 3, "total_tokens": 8}}),
        json!({"logprobs": [{"token": "Hello", "logprob": -0.1}, {"token": " international", "logprob": -2}]}),
        json!({"type": "thinking", "signature": shaped("EqQBCgIYAhIM<base64:300>", 6)}),
        json!({"thoughtSignature": shaped("<base64:400>", 7), "system_fingerprint": shaped("fp_<hex:10>", 8)}),
        json!({"id": shaped("chatcmpl-<alnum:29>", 9), "tool": shaped("toolu_01<alnum:22>", 10)}),
        json!({"id": shaped("pi_3<alnum:23>", 11), "publishable": shaped("pk_live_<alnum:24>", 12)}),
        json!({"key": "photos/2026/cat.png", "public_key": shaped("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5<base64:48>", 13)}),
        json!({"branch": "task-management-for-the-risk-assessment-of-desk-bookings", "package": "sk-learn"}),
        json!({"region": "ASIAPACIFIC", "help": "Tokens start with ghp_ or xoxb-, as in sk_live_..."}),
        json!({"show_password": "false", "url": "https://api.test/keys?include_secret=true"}),
        json!({"has_password": true, "password_policy": "strict", "token_endpoint": "https://api.test/token"}),
        json!({"is_secret": 1, "requires_api_key": "yes", "forgot_password": "https://api.test/forgot"}),
        json!({"auth": "oauth2", "credentials": "same-origin", "pwd": "/home/ada/shop", "page": {"token": cursor}}),
        json!({"tokens": [{"token": "internationalization"}], "image": shaped("docker://alpine:3@sha256:<hex:64>", 15)}),
        json!({"code": "login(\n  password=\"example\"\n)\npassword: correct-horse\n", "name": "max_tokens", "value": "5"}),
        json!({"document": r#"{"password":"","user":"ada"}"#}),
        json!({"schema": {"password": {"type": "string", "description": "The account's password"}}}),
        json!({"author": "Ada Lovelace", "secretary": "Charles Babbage", "authorization_url": "https://api.test/a"}),
        json!({"pem": format!("{0}BEGIN CERTIFICATE{0}\n{1}\n{0}END CERTIFICATE{0}", "-----", shaped("MII<base64:61>", 14))}),
    ];
    let changed: Vec<_> = bodies
        .iter()
        .filter(|body| !is_stored_unchanged(body))
        .map(Value::to_string)
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn what_a_service_says_about_a_secret_is_stored_unchanged() {
    for body in [
        json!({"password": ["This field is required."], "email": ["This field is required."]}),
        json!({"detail": {"password": "must be at least 8 characters"}, "labels": {"password": "Password"}}),
        json!({"help": "Get https://api.test/?access_token=$TOKEN, or send {\"api_key\": \"your-api-key\"}"}),
    ] {
        assert_eq!(
            Tape::new().round_trip(get("/"), ok(&body)).body(),
            body.to_string()
        );
    }
}

#[test]
fn images_and_other_noise_are_stored_unchanged() {
    let image = noise(400_000, 1);
    assert!(is_stored_unchanged(
        &json!({"url": format!("data:image/png;base64,{}", STANDARD.encode(&image))})
    ));
    assert!(is_stored_unchanged(
        &json!({"raw": URL_SAFE_NO_PAD.encode(&image)})
    ));
    assert_eq!(
        Tape::new()
            .round_trip(get("/"), typed("image/png", &*image))
            .body(),
        image
    );
}

#[test]
fn a_token_prefix_that_falls_inside_base64_is_no_token() {
    for shape in [
        "AKIA<base32:16>",
        "AIzaSy<alnum:33>",
        "cio<alnum:32>",
        "eyJhbGciOiJIUzI1NiJ9",
    ] {
        let image = shaped(&format!("<base64:200>/{shape}+<base64:200>"), 1);
        assert!(is_stored_unchanged(&json!({"image": image})), "{shape}");
    }
}

#[test]
fn validators_and_security_headers_are_stored_unchanged() {
    let headers = [
        ("access-control-allow-credentials", "true".to_owned()),
        (
            "access-control-allow-headers",
            "authorization, x-api-key".to_owned(),
        ),
        (
            "content-security-policy",
            shaped("script-src 'sha256-<base64:43>='", 1),
        ),
        ("etag", shaped("\"<hex:32>\"", 2)),
        (
            "www-authenticate",
            "Bearer realm=\"api\", error=\"invalid_token\"".to_owned(),
        ),
        ("x-oauth-scopes", "repo, read:org".to_owned()),
        ("x-ratelimit-limit-tokens", "30000".to_owned()),
    ];
    let response = headers.iter().fold(ok("{}"), |response, (name, value)| {
        response.with_header(*name, value)
    });
    let replayed = Tape::new().round_trip(get("/"), response);
    headers.iter().for_each(|(name, value)| {
        assert_eq!(
            crate::support::messages::header(&replayed, name),
            Some(&**value)
        )
    });
}

#[test]
fn a_word_under_token_or_secret_stays_in_the_key() {
    let tape = Tape::new();
    assert!(!tape.matches(get("/?token=ethereum"), get("/?token=bitcoin")));
    let delete = |name: &str| request("DELETE", &format!("/?secret={name}"));
    assert!(!tape.matches(delete("staging-db"), delete("production-db")));
}

#[test]
fn labels_links_vocabularies_versions_and_types_are_stored_unchanged() {
    let bodies = [
        json!({"newPassword": "New password", "title": "New password now"}),
        json!({"reset_password": "https://app.test/reset"}),
        json!({"password": 28712}),
        json!({"token": "<|endoftext|>"}),
        json!({"registry-auth-token": "^5.0.2"}),
    ];
    let texts = [
        typed(
            "text/plain",
            "struct Keys {\n    secret_key: Ed25519SecretKey,\n}\n",
        ),
        typed(
            "text/html",
            r#"<!doctype html><a href="/" accesskey="h">Home</a>"#,
        ),
    ];
    for response in bodies.map(ok).into_iter().chain(texts) {
        let answer = Tape::new().round_trip(get("/"), response.clone());
        assert_eq!(answer.body(), response.body());
    }
}

#[test]
fn no_key_is_renamed() {
    for name in ["auth_token", "password", "customer_reference"] {
        let login = post("/", json!({"auth_token": name, "password": name}));
        let profile = json!({name: {"set": true}}).to_string();
        let tape = recorded([(login, ok("{}")), (get("/"), ok(&profile))]);
        assert_eq!(tape.cassette().entries()[1].response().body(), profile);
    }
}

#[test]
fn ids_and_names_in_a_vendors_format_are_not_refused() {
    for shape in ["SK<hex:32>", "cache-key-<hex:32>"] {
        assert!(
            is_stored_unchanged(&json!({"sid": shaped(shape, 1)})),
            "{shape}"
        );
    }
}
