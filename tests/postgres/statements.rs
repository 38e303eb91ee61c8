//! The simple and the extended protocol.

use std::future::poll_fn;
use std::time::Duration;

use replay_runtime::cassette;
use tokio_postgres::{AsyncMessage, NoTls, SimpleQueryMessage};

use crate::rig::{code, connect, start, with_schema};

#[cassette("postgres/simple_query")]
#[tokio::test]
async fn a_simple_query_gives_each_of_its_results() {
    let client = connect(&start()).await;
    let sql = "SELECT 1 AS a, NULL AS b; SELECT 'x' WHERE false; SELECT 'y'";
    let mut seen = Vec::new();
    for message in client.simple_query(sql).await.unwrap() {
        seen.push(match message {
            SimpleQueryMessage::RowDescription(columns) => format!("{} columns", columns.len()),
            SimpleQueryMessage::Row(row) => format!("{:?}", row.get(row.len() - 1)),
            SimpleQueryMessage::CommandComplete(rows) => format!("{rows} rows"),
            other => panic!("{other:?}"),
        });
    }
    let expected = "2 columns, None, 1 rows, 1 columns, 0 rows, 1 columns, Some(\"y\"), 1 rows";
    assert_eq!(seen.join(", "), expected);
}

#[cassette("postgres/duplicate_columns")]
#[tokio::test]
async fn columns_may_share_a_name() {
    let client = connect(&start()).await;
    let sql = "SELECT 1 AS id, 2 AS id, 3, 4";
    let row = client.query_one(sql, &[]).await.unwrap();
    let values: Vec<i32> = (0..row.len()).map(|index| row.get(index)).collect();
    assert_eq!(values, [1, 2, 3, 4]);
}

#[cassette("postgres/pipeline")]
#[tokio::test]
async fn an_error_in_a_pipeline_fails_only_its_own_statement() {
    let client = connect(&start()).await;
    let divide = client.prepare("SELECT 12 / $1::int").await.unwrap();
    let (first, second, third) = tokio::join!(
        client.query_one(&divide, &[&3]),
        client.query_one(&divide, &[&0]),
        client.query_one(&divide, &[&4]),
    );
    assert_eq!(first.unwrap().get::<_, i32>(0), 4);
    assert_eq!(code(&second.unwrap_err()), "22012");
    assert_eq!(third.unwrap().get::<_, i32>(0), 3);
}

#[cassette("postgres/portal")]
#[tokio::test]
async fn a_portal_is_fetched_in_parts() {
    let mut client = connect(&start()).await;
    let transaction = client.transaction().await.unwrap();
    let sql = "SELECT generate_series(1, $1::int)";
    let portal = transaction.bind(sql, &[&5]).await.unwrap();
    for expected in [&[1, 2][..], &[3, 4], &[5]] {
        let rows = transaction.query_portal(&portal, 2).await.unwrap();
        let numbers: Vec<i32> = rows.iter().map(|row| row.get(0)).collect();
        assert_eq!(numbers, expected);
    }
    transaction.commit().await.unwrap();
}

#[cassette("postgres/constraint")]
#[tokio::test]
async fn an_error_keeps_its_fields() {
    let table = "CREATE TABLE tags (name text PRIMARY KEY); INSERT INTO tags VALUES ('red')";
    let client = with_schema(&start(), "errors", table).await;
    let insert = client.execute("INSERT INTO tags VALUES ($1)", &[&"red"]);
    let error = insert.await.unwrap_err();
    let error = error.as_db_error().unwrap();
    assert_eq!(error.code().code(), "23505");
    assert_eq!(error.constraint(), Some("tags_pkey"));
    assert_eq!(error.detail(), Some("Key (name)=(red) already exists."));
}

#[cassette("postgres/temporary_table")]
#[tokio::test]
async fn a_temporary_schema_has_one_name() {
    let client = connect(&start()).await;
    let sql = "CREATE TEMP TABLE t (n int NOT NULL); INSERT INTO t VALUES (NULL)";
    let error = client.batch_execute(sql).await.unwrap_err();
    assert_eq!(error.as_db_error().unwrap().schema(), Some("pg_temp"));
}

#[cassette("postgres/notice")]
#[tokio::test]
async fn a_notice_reaches_the_client() {
    let (client, mut connection) = tokio_postgres::connect(&start(), NoTls).await.unwrap();
    let notice = tokio::spawn(async move {
        let first = poll_fn(|context| connection.poll_message(context)).await;
        tokio::spawn(connection);
        first
    });
    let sql = "DO $$ BEGIN RAISE NOTICE 'nearly full'; END $$";
    client.batch_execute(sql).await.unwrap();
    let Some(Ok(AsyncMessage::Notice(notice))) = notice.await.unwrap() else {
        panic!("no notice came");
    };
    assert_eq!(notice.message(), "nearly full");
}

#[cassette("postgres/altered_table")]
#[tokio::test]
async fn a_statement_is_described_anew_after_its_table_changes() {
    let client = with_schema(&start(), "altered", "CREATE TABLE notes (id int)").await;
    let width = async || {
        let statement = client.prepare("SELECT * FROM notes").await.unwrap();
        statement.columns().len()
    };
    assert_eq!(width().await, 1);
    let alter = "ALTER TABLE notes ADD body text";
    client.batch_execute(alter).await.unwrap();
    assert_eq!(width().await, 2);
}

#[cassette("postgres/cancel")]
#[tokio::test]
async fn a_query_is_cancelled() {
    let client = connect(&start()).await;
    let token = client.cancel_token();
    // A server ignores a request that comes before the query has started.
    let keep_cancelling = async {
        loop {
            token.cancel_query(NoTls).await.unwrap();
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let error = tokio::select! {
        result = client.batch_execute("SELECT pg_sleep(600)") => result.unwrap_err(),
        never = keep_cancelling => never,
    };
    assert_eq!(code(&error), "57014");
}
