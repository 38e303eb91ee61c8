//! Format 2's placeholders keep their shapes, and are still known when a client sends them back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use crate::support::messages::{get, json_of, post};
use crate::support::tape::Tape;
use crate::support::tokens::jwt_claims;

const FILE: &str = include_str!("../../frozen/format2/placeholders.json");

fn filled(placeholder: &str, length: usize) -> Vec<u8> {
    let mut bytes = placeholder.as_bytes().to_vec();
    bytes.resize(length, 0);
    bytes
}

fn hex(bytes: Vec<u8>) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn each_shape_of_placeholder_is_given_and_taken_back() {
    let tape = Tape::new().holding(FILE);
    let issued = json_of(tape.replay([get("/issue")]).answer(0));
    assert!(jwt_claims(issued["id_token"].as_str().unwrap())["exp"].is_number());
    let expected = json!({
        "access_token": "REDACTED_access_token_1",
        "account_key": STANDARD.encode(filled("REDACTED_account_key_1", 32)),
        "api_token": "52454441-4354-4544-8000-000000000001",
        "client_secret": STANDARD.encode("REDACTED_client_secret_1"),
        "id_token": issued["id_token"],
        "password": 0,
        "secret": format!("\\x{}", hex(filled("REDACTED_secret_1", 24))),
        "session_token": 733_220_001,
        "signing_key": hex(filled("REDACTED_signing_key_1", 32)),
    });
    assert_eq!(issued, expected);

    let run = tape.replay([get("/issue"), post("/use", &issued)]);
    assert_eq!(run.texts()[1], "accepted");
}
