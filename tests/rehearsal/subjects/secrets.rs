use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use replay_runtime::{call, cassette};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{bug, get, put, token, uuid};

fn hash(password: &str, salt: &str) -> String {
    let digest = URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{salt}{password}")));
    format!("$argon2id$v=19$m=19456,t=2,p=1${salt}${digest}")
}

#[cassette]
#[test]
#[ignore]
fn password() {
    let password = token(16);
    let stored = match bug("plain") {
        true => password.clone(),
        false => hash(&password, &token(22)),
    };
    put("ada", json!({"password_hash": stored}));
    let read = get("ada")["password_hash"].as_str().unwrap().to_owned();
    let salt = read.split('$').nth(4).unwrap();
    assert_eq!(hash(&password, salt), read);
}

/// Stores a hash behind the name of its scheme, alone and inside a statement.
fn store_hash(label: &str, salt: &str) {
    let password = "correct-horse-7";
    let stored = match bug("plain") {
        true => password.to_owned(),
        false => format!("{label}{}", hash(password, salt)),
    };
    let statement = format!("ALTER ROLE ada PASSWORD '{stored}'");
    call("execute", &statement, || 1);
    put("ada", json!({"pwd": stored}));
    assert_eq!(get("ada")["pwd"], stored);
}

#[cassette]
#[test]
#[ignore]
fn hash_with_a_fixed_salt() {
    store_hash("", "Zk6A8YtC8q9pUIp62bv4PL");
}

#[cassette]
#[test]
#[ignore]
fn hash_with_a_version() {
    store_hash("#02#", &token(22));
}

#[cassette]
#[test]
#[ignore]
fn hash_with_a_scheme() {
    store_hash("{argon2}", &token(22));
}

#[cassette]
#[test]
#[ignore]
fn jwt() {
    let part = |value: serde_json::Value| URL_SAFE_NO_PAD.encode(value.to_string());
    let (head, claims) = (part(json!({"alg": "HS256"})), part(json!({"sub": uuid()})));
    let jwt = format!("{head}.{claims}.{}", token(43));
    put("ada", json!({"session": jwt}));
    assert_eq!(get("ada")["session"], jwt);
}

#[cassette]
#[test]
#[ignore]
fn refresh_tokens() {
    let ada = token(40);
    let bob = if bug("shared") {
        ada.clone()
    } else {
        token(40)
    };
    put("ada", json!({"refresh_token": ada}));
    put("bob", json!({"refresh_token": bob}));
    let wanted = match () {
        _ if bug("other") => bob,
        _ if bug("new") => token(40),
        _ => ada,
    };
    call("find", &json!({"refresh_token": wanted}), || {
        "ada".to_owned()
    });
}

/// Like an SDK, it reads its own key.
#[cassette]
#[test]
#[ignore]
fn own_key() {
    let key = std::env::var("VENDOR_API_KEY").unwrap();
    call("ask", &json!({"api_key": key, "question": "why"}), || 42);
}

#[cassette]
#[test]
#[ignore]
fn signed_with_own_key() {
    let key = std::env::var("VENDOR_API_KEY").unwrap();
    let checksum = URL_SAFE_NO_PAD.encode(Sha256::digest(&key));
    call("ask", &json!({"api_key": key, "check": checksum}), || 42);
}

#[cassette]
#[test]
#[ignore]
fn parsed_key() {
    let key = std::env::var("VENDOR_API_KEY").unwrap();
    assert!(key.starts_with("vk"), "not a key: {key}");
    call("ask", &json!({"api_key": key}), || 42);
}

#[cassette]
#[test]
#[ignore]
fn joined_in_a_comment() {
    let (password, salt) = ("pswd1234", "Zk6A8YtC8q9pUIp62bv4PLwD7dF");
    let note = format!("-- password: {password}, hash({password}{salt})");
    super::put(
        "admin",
        serde_json::json!({"note": note, "password_salt": salt}),
    );
}
