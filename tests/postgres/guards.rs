//! Guards and live modes. A server that replays a cassette stands in for the real one.

use replay_runtime::{Broker, Mode};
use serde_json::{Value, json};
use tokio_postgres::NoTls;

use crate::misses::RECORDED;
use crate::rig::{code, committed, connect, message, start_for};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

/// The broker must be kept for as long as the URL is used.
fn upstream(tape: &Tape) -> (Broker, String) {
    let broker = tape.broker(Mode::Replay);
    let url = start_for(&broker, "");
    (broker, url)
}

#[tokio::test]
async fn read_only_refuses_a_write_before_the_server_has_it() {
    let (server, url) = upstream(&committed("duplicate_columns"));
    let broker = Tape::new().builder(Mode::Record).read_only(true);
    let broker = broker.build().unwrap();
    let client = connect(&start_for(&broker, &url)).await;
    let read = "SELECT 1 AS id, 2 AS id, 3, 4";
    assert_eq!(client.query(read, &[]).await.unwrap().len(), 1);
    for write in [
        "DELETE FROM accounts",
        "SELECT 1; DROP TABLE accounts",
        "WITH gone AS (DELETE FROM accounts RETURNING *) SELECT * FROM gone",
    ] {
        let error = client.batch_execute(write).await.unwrap_err();
        assert_mentions(message(&error), &["read_only"]);
    }
    assert_mentions(broker.finish().unwrap_err(), &["read_only"]);
    server.finish().unwrap();
}

#[tokio::test]
async fn an_unchanged_server_records_to_the_same_file_and_verifies() {
    let tape = committed("withdrawal");
    for mode in [Mode::Record, Mode::Verify] {
        let (_server, url) = upstream(&tape);
        let broker = tape.broker(mode);
        assert_eq!(RECORDED.run(&start_for(&broker, &url)).await.unwrap(), 70);
        let outcome = broker.finish().unwrap();
        assert!(!outcome.saved());
        assert!(outcome.changes().is_empty());
    }
}

#[tokio::test]
async fn a_changed_column_type_is_drift() {
    let tape = committed("withdrawal");
    let (_server, url) = upstream(&tape.edited("balance int4", "balance int8"));
    let broker = tape.broker(Mode::Verify);
    assert_eq!(RECORDED.run(&start_for(&broker, &url)).await.unwrap(), 70);
    assert_mentions(broker.finish().unwrap_err(), &["int4", "int8"]);
}

#[tokio::test]
async fn auto_is_refused() {
    let tape = committed("withdrawal");
    let refusal = tape.builder(Mode::Auto).build().unwrap_err();
    assert_mentions(refusal, &["auto", "RECORD=1"]);
}

#[tokio::test]
async fn a_server_that_was_down_is_down_in_replay() {
    // A socket that has its port and does not listen refuses every connection.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("postgres://app@{}/shop", closed.local_addr().unwrap());
    let tape = Tape::new();
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let connected = tokio_postgres::connect(&start_for(&broker, &url), NoTls).await;
        assert_eq!(code(&connected.err().unwrap()), "08001");
        broker.finish().unwrap();
    }
}

const INSERT: &str = "INSERT INTO items DEFAULT VALUES RETURNING id";
const UPDATE: &str = "UPDATE items SET stock = $1 WHERE id = $2";

/// A database that gives a new item this id, and knows no statement about another.
fn items_from(id: i32) -> Tape {
    let entry = |action, sql: &str, body: Value, headers: Value, answer: Value| {
        let mut request = json!({"protocol": "postgres-wire", "action": action, "target": sql});
        if !body.is_null() {
            request["body"] = json!({ "json": body });
        }
        let mut entry = json!({"request": request, "response": {"headers": headers}});
        match answer {
            Value::Null => entry["use"] = json!("repeatable"),
            _ => entry["response"]["chunks"] = json!([{ "json": answer }]),
        }
        entry
    };
    let (none, columns) = (Value::Null, json!({"columns": "id int4"}));
    let row = json!({"rows": [{"id": id}], "command": "INSERT 0 1"});
    let done = |tag| json!({ "command": tag });
    let delete = format!("DELETE FROM items WHERE id = {id} AND stock = 1");
    let mut file: Value = serde_json::from_str(&committed("withdrawal").text()).unwrap();
    let entries = file["entries"].as_array_mut().unwrap();
    entries.retain(|entry| entry["request"]["action"] == "CONNECT");
    entries.extend([
        entry(
            "DESCRIBE",
            INSERT,
            none.clone(),
            columns.clone(),
            none.clone(),
        ),
        entry(
            "DESCRIBE",
            UPDATE,
            none.clone(),
            json!({"parameters": "int4, int4"}),
            none.clone(),
        ),
        entry(
            "DESCRIBE",
            "DELETE FROM items WHERE id = 1",
            none.clone(),
            json!({}),
            none.clone(),
        ),
        entry(
            "EXECUTE",
            "DELETE FROM items WHERE id = 1",
            none.clone(),
            json!({}),
            done("DELETE 1"),
        ),
        entry("EXECUTE", INSERT, none.clone(), columns, row),
        entry(
            "EXECUTE",
            UPDATE,
            json!({"stock": 1, "id": id}),
            json!({}),
            done("UPDATE 1"),
        ),
        entry("QUERY", &delete, none, json!({}), done("DELETE 1")),
    ]);
    let tape = Tape::new().with(|builder| builder.allow_unused(true));
    tape.holding(file.to_string())
}

#[tokio::test]
async fn verify_follows_the_id_of_a_row_into_parameters_and_statements() {
    let tape = Tape::new();
    for (mode, today) in [(Mode::Record, 1), (Mode::Verify, 7), (Mode::Record, 9)] {
        let (server, url) = upstream(&items_from(today));
        let broker = tape.broker(mode);
        let client = connect(&start_for(&broker, &url)).await;
        let id: i32 = client.query_one(INSERT, &[]).await.unwrap().get(0);
        client.execute(UPDATE, &[&1, &id]).await.unwrap();
        let delete = format!("DELETE FROM items WHERE id = {id} AND stock = 1");
        client.batch_execute(&delete).await.unwrap();
        assert_eq!(broker.finish().unwrap().saved(), today == 1);
        assert_eq!(server.finish().unwrap().unused().len(), 1);
    }
}

#[tokio::test]
async fn verify_does_not_run_a_statement_that_was_prepared_with_a_recorded_id() {
    let tape = Tape::new();
    for (mode, today) in [(Mode::Record, 1), (Mode::Verify, 7)] {
        let (server, url) = upstream(&items_from(today));
        let broker = tape.broker(mode);
        let client = connect(&start_for(&broker, &url)).await;
        client.query_one(INSERT, &[]).await.unwrap();
        let deleted = client.execute("DELETE FROM items WHERE id = 1", &[]).await;
        let unused = server.finish().unwrap().unused().join("\n");
        let is_refused = mode == Mode::Verify;
        assert_eq!(unused.contains("EXECUTE DELETE"), is_refused);
        assert_eq!(
            (deleted.is_err(), broker.finish().is_err()),
            (is_refused, is_refused)
        );
    }
}
