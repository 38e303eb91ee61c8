//! What `check` and `scrub` find in a cassette of format 2, which names fewer values.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{Cassette, Mode, Settings};
use rstest::rstest;
use serde_json::{Value, json};

use crate::rig::{connect, start_for};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, opaque};

const TABLE: &str = "CREATE TABLE users (name text, password text, PRIMARY KEY (name))";

fn entry(action: &str, sql: &str, body: Value, columns: &str, chunk: Value) -> Value {
    let mut entry = json!({
        "match_digest": "0".repeat(64),
        "use": if action == "DESCRIBE" || action == "CONNECT" { "repeatable" } else { "optional" },
        "request": {"protocol": "postgres-wire", "action": action, "target": sql},
        "response": {"chunks": [{"json": chunk}]},
    });
    if !body.is_null() {
        entry["request"]["body"] = json!({"json": body});
    }
    if !columns.is_empty() {
        entry["response"]["headers"] =
            json!({if action == "DESCRIBE" { "parameters" } else { "columns" }: columns});
    }
    entry
}

/// A cassette that makes the table and then has `more`, with a secret for `%` and an id for `#`.
fn older(more: &[Value]) -> Tape {
    let login = entry("CONNECT", "", Value::Null, "", json!({"settings": {}}));
    let table = entry(
        "QUERY",
        TABLE,
        Value::Null,
        "",
        json!({"command": "CREATE TABLE"}),
    );
    let file = json!({"format": 2, "entries": ([&[login, table], more].concat())});
    Tape::new().holding(
        file.to_string()
            .replace('%', &opaque(1))
            .replace('#', &opaque(2)),
    )
}

fn sending(action: &str, sql: &str, body: Value) -> Value {
    entry(action, sql, body, "", json!({"command": "INSERT 0 1"}))
}

#[rstest]
#[case(sending("EXECUTE", "INSERT INTO users VALUES ($1, $2)", json!({"$1": "#", "$2": "%"})))]
#[case(sending("QUERY", "INSERT INTO users VALUES ('#', '%')", Value::Null))]
#[case(sending("EXECUTE", "DELETE FROM t WHERE a = $1 AND pw_hash = md5($2)", json!({"a": "#", "pw_hash": "%"})))]
#[case(sending("COPY", "COPY users FROM STDIN", json!({"data": ["#\t%\n"]})))]
#[case(entry("QUERY", "SELECT name, coalesce(password, '') FROM users", Value::Null, "name text, coalesce text",
    json!({"rows": [{"name": "#", "coalesce": "%"}], "command": "SELECT 1"})))]
#[case(entry("QUERY", "CALL tidy()", Value::Null, "", json!({"error": {"detail": "Failing row contains (#, %).", "table": "users"}})))]
#[case(entry("QUERY", "CALL tidy('#')", Value::Null, "", json!({"error": {"detail": "Key (api_key)=(%) already exists."}})))]
fn a_secret_is_found_and_scrubbed(#[case] call: Value) {
    let cassette = older(&[call]).cassette();
    assert_ne!(cassette.check(&Settings::default()), []);
    let scrubbed = cassette
        .scrub(&Settings::default())
        .unwrap()
        .0
        .to_bytes()
        .unwrap();
    assert_hidden(&scrubbed, &opaque(1), "after scrub");
    assert_mentions(String::from_utf8_lossy(&scrubbed), &[&opaque(2)]);
    assert_eq!(
        Cassette::from_bytes(scrubbed)
            .unwrap()
            .check(&Settings::default()),
        []
    );
}

#[test]
fn a_secret_in_a_binary_copy_is_found() {
    let row = [b"\0\x02\0\0\0\x03ada\0\0\0\x1c", opaque(1).as_bytes()].concat();
    let body = json!({"data": [[{"base64": STANDARD.encode(row)}]]});
    let cassette = older(&[sending("COPY", "COPY users FROM STDIN BINARY", body)]).cassette();
    assert_mentions(&cassette.check(&Settings::default())[0], &["`password`"]);
}

#[rstest]
#[case("INSERT INTO users VALUES ($1, $2)", json!({"$1": "ada", "$2": "%"}))]
#[case("DELETE FROM t WHERE a = $1 AND pw_hash = md5($2)", json!({"a": "ada", "pw_hash": "%"}))]
#[tokio::test]
async fn it_replays_before_and_after_scrub(#[case] sql: &str, #[case] body: Value) {
    let description = entry("DESCRIBE", sql, Value::Null, "text, text", json!({}));
    let tape = older(&[description, sending("EXECUTE", sql, body)]);
    let scrubbed = tape.cassette().scrub(&Settings::default()).unwrap().0;
    for tape in [tape.holding(scrubbed.to_bytes().unwrap()), tape] {
        let broker = tape.broker(Mode::Replay);
        let client = connect(&start_for(&broker, "")).await;
        assert_eq!(client.execute(sql, &[&"ada", &opaque(1)]).await.unwrap(), 1);
        broker.finish().unwrap();
    }
}
