//! Guards and live modes. A server that replays a cassette stands in for the real one.

use replay_runtime::{Broker, Mode};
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
