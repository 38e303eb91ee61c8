//! Transactions, each of which is a conversation.

use replay_runtime::cassette;
use tokio_postgres::{Client, GenericClient};

use crate::rig::{code, connect, start, with_schema};

const NUMBERS: &str = "CREATE TABLE numbers (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)";

async fn insert(client: &impl GenericClient, number: i32) {
    let sql = "INSERT INTO numbers VALUES ($1)";
    assert_eq!(client.execute(sql, &[&number]).await.unwrap(), 1);
}

async fn numbers(client: &impl GenericClient) -> Vec<i32> {
    let rows = client.query("SELECT n FROM numbers ORDER BY n", &[]).await;
    rows.unwrap().iter().map(|row| row.get(0)).collect()
}

#[cassette("postgres/savepoints")]
#[tokio::test]
async fn a_savepoint_recovers_from_an_error() {
    let mut client = with_schema(&start(), "savepoints", NUMBERS).await;
    let mut outer = client.transaction().await.unwrap();
    insert(&outer, 1).await;
    let inner = outer.transaction().await.unwrap();
    insert(&inner, 2).await;
    let error = inner.batch_execute("SELECT 1 / 0").await.unwrap_err();
    assert_eq!(code(&error), "22012");
    let error = inner.execute("SELECT 1", &[]).await.unwrap_err();
    assert_eq!(code(&error), "25P02");
    inner.rollback().await.unwrap();
    outer.commit().await.unwrap();
    assert_eq!(numbers(&client).await, [1]);
}

#[cassette("postgres/dropped_transaction")]
#[tokio::test]
async fn a_dropped_transaction_is_rolled_back_even_as_the_test_ends() {
    let mut client = with_schema(&start(), "dropped", NUMBERS).await;
    insert(&client.transaction().await.unwrap(), 1).await;
    assert_eq!(numbers(&client).await, [0; 0]);
    insert(&client.transaction().await.unwrap(), 2).await;
}

#[cassette("postgres/failed_commit")]
#[tokio::test]
async fn a_commit_can_fail() {
    let mut client = with_schema(&start(), "deferred", NUMBERS).await;
    let transaction = client.transaction().await.unwrap();
    insert(&transaction, 1).await;
    insert(&transaction, 1).await;
    assert_eq!(code(&transaction.commit().await.unwrap_err()), "23505");
    assert_eq!(numbers(&client).await, [0; 0]);
}

/// Takes the next ticket, and stores a number that depends on it.
async fn draw(mut client: Client) -> i64 {
    let transaction = client.transaction().await.unwrap();
    let sql = "SELECT nextval('alike.tickets')";
    let ticket: i64 = transaction.query_one(sql, &[]).await.unwrap().get(0);
    let sql = format!("INSERT INTO alike.numbers VALUES ({ticket})");
    transaction.batch_execute(&sql).await.unwrap();
    transaction.commit().await.unwrap();
    ticket
}

#[cassette("postgres/alike")]
#[tokio::test]
async fn transactions_may_open_alike_and_then_differ() {
    let url = start();
    let definitions = format!("{NUMBERS}; CREATE SEQUENCE tickets");
    let client = with_schema(&url, "alike", &definitions).await;
    let (first, second) = tokio::join!(draw(connect(&url).await), draw(connect(&url).await));
    assert_eq!(first + second, 3);
    assert_eq!(numbers(&client).await, [1, 2]);
}
