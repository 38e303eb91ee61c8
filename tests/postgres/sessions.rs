//! What a server does behind a session's back, and a client that stops waiting for it.

use std::time::Duration;

use futures_util::StreamExt;
use replay_runtime::{Mode, cassette};
use tokio_postgres::{AsyncMessage, Client, NoTls};

use crate::rig::{committed, connect, start, start_for, with_schema};
use crate::support::text::assert_mentions;

async fn columns_of_t(client: &Client) -> usize {
    client
        .prepare("SELECT * FROM t")
        .await
        .unwrap()
        .columns()
        .len()
}

#[cassette("postgres/local_search_path")]
#[tokio::test]
async fn a_statement_is_described_in_the_schema_of_its_transaction() {
    let url = start();
    with_schema(&url, "narrow", "CREATE TABLE t (a int)").await;
    let client = with_schema(&url, "wide", "CREATE TABLE t (a int, b int)").await;
    for (schema, columns) in [("narrow", 1), ("wide", 2), ("narrow", 1)] {
        client
            .batch_execute(&format!("BEGIN; SET LOCAL search_path = {schema}"))
            .await
            .unwrap();
        assert_eq!(columns_of_t(&client).await, columns);
        client.batch_execute("ROLLBACK").await.unwrap();
        assert_eq!(columns_of_t(&client).await, 2);
    }
}

#[cassette("postgres/made_by_a_function")]
#[tokio::test]
async fn a_table_that_no_ddl_has_made_is_described_as_it_is_now() {
    let widen = "CREATE FUNCTION widen() RETURNS void LANGUAGE sql AS 'ALTER TABLE t ADD b int'";
    let client = with_schema(
        &start(),
        "widened",
        &format!("SET check_function_bodies = off; {widen}"),
    )
    .await;
    assert!(client.prepare("SELECT * FROM t").await.is_err());
    for (sql, columns) in [("SELECT 1 AS a INTO t", 1), ("SELECT widen()", 2)] {
        client.batch_execute(sql).await.unwrap();
        assert_eq!(columns_of_t(&client).await, columns);
    }
}

#[cassette("postgres/local_time_zone")]
#[tokio::test]
async fn a_rollback_gives_the_client_its_time_zone_back() {
    let (client, mut connection) = tokio_postgres::connect(&start(), NoTls).await.unwrap();
    for (sql, zone) in [
        ("BEGIN; SET LOCAL TIME ZONE 'Asia/Tokyo'", "Asia/Tokyo"),
        ("ROLLBACK", "UTC"),
    ] {
        tokio::select! {
            done = client.batch_execute(sql) => done.unwrap(),
            _ = &mut connection => panic!("the connection has ended"),
        }
        assert_eq!(connection.parameter("TimeZone"), Some(zone));
    }
}

#[cassette("postgres/listen_in_a_function")]
#[tokio::test]
async fn a_listen_inside_a_function_gets_its_notifications() {
    let url = start();
    let follow =
        "CREATE FUNCTION follow() RETURNS void LANGUAGE plpgsql AS 'BEGIN LISTEN inner_news; END'";
    let sender = with_schema(&url, "follower", follow).await;
    let (client, mut connection) = tokio_postgres::connect(&url, NoTls).await.unwrap();
    let mut messages =
        futures_util::stream::poll_fn(move |context| connection.poll_message(context));
    let first = tokio::spawn(async move { messages.next().await });
    client
        .batch_execute("SELECT follower.follow()")
        .await
        .unwrap();
    sender
        .batch_execute("NOTIFY inner_news, 'tea'")
        .await
        .unwrap();
    let Some(Ok(AsyncMessage::Notification(news))) = first.await.unwrap() else {
        panic!("no notification");
    };
    assert_eq!(news.payload(), "tea");
}

#[cassette("postgres/deadline")]
#[tokio::test]
async fn a_statement_that_outlasted_its_deadline_does_so_again() {
    let client = connect(&start()).await;
    let slow = tokio::time::timeout(
        Duration::from_millis(300),
        client.batch_execute("SELECT pg_sleep(1)"),
    );
    assert!(slow.await.is_err());
    assert_eq!(
        client
            .query_one("SELECT 7", &[])
            .await
            .unwrap()
            .get::<_, i32>(0),
        7
    );
}

/// Postgres 18 counts any earlier statement of a batch as the start of a transaction block.
#[cassette("postgres/procedure")]
#[tokio::test]
async fn a_procedure_that_takes_an_enum_may_commit() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use crate::fake::message;

    let url = start();
    let procedure = "CREATE TYPE mood AS ENUM ('calm'); CREATE PROCEDURE p(mood) LANGUAGE plpgsql AS 'BEGIN COMMIT; END'";
    with_schema(&url, "moods", procedure).await;
    // As libpq does, this prepares and runs a statement in one batch.
    let config: tokio_postgres::Config = url.parse().unwrap();
    let mut socket = tokio::net::TcpStream::connect(("127.0.0.1", config.get_ports()[0]))
        .await
        .unwrap();
    let login = format!(
        "\0\x03\0\0user\0{}\0database\0{}\0\0",
        config.get_user().unwrap(),
        config.get_dbname().unwrap()
    );
    let batch = [
        message(0, login.as_bytes())[1..].to_vec(),
        message(b'P', b"\0CALL moods.p($1)\0\0\0"),
        message(b'B', b"\0\0\0\0\0\x01\0\0\0\x04calm\0\0"),
        message(b'E', &[0; 5]),
        message(b'S', b""),
        message(b'X', b""),
    ];
    socket.write_all(&batch.concat()).await.unwrap();
    let mut answers = Vec::new();
    socket.read_to_end(&mut answers).await.unwrap();
    assert_mentions(String::from_utf8_lossy(&answers), &["CALL\0"]);
}

async fn as_tenant(
    url: &str,
    uses_other_connection: bool,
) -> Result<String, tokio_postgres::Error> {
    let clients = [connect(url).await, connect(url).await];
    clients[0]
        .execute(
            "SELECT set_config($1, $2::text, $3)",
            &[&"app.tenant", &"7", &false],
        )
        .await?;
    let reader = &clients[usize::from(uses_other_connection)];
    Ok(reader
        .query_one("SELECT current_setting('app.tenant')", &[])
        .await?
        .get(0))
}

#[cassette("postgres/tenant")]
#[tokio::test]
async fn a_tenant_is_set_with_parameters() {
    assert_eq!(as_tenant(&start(), false).await.unwrap(), "7");
}

#[tokio::test]
async fn and_is_missing_on_another_connection() {
    let broker = committed("tenant").broker(Mode::Replay);
    assert!(as_tenant(&start_for(&broker, ""), true).await.is_err());
    assert_mentions(
        broker.finish().unwrap_err(),
        &["app.tenant=7", "another connection"],
    );
}

#[cassette("postgres/ended_while_idle")]
#[tokio::test]
async fn a_health_check_gets_the_error_with_which_the_server_ended_the_session() {
    let url = start();
    let (victim, other) = (connect(&url).await, connect(&url).await);
    let name = "SET application_name = 'ended_while_idle'";
    victim.batch_execute(name).await.unwrap();
    victim.simple_query("").await.unwrap();
    let end = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity \
               WHERE application_name = 'ended_while_idle'";
    other.batch_execute(end).await.unwrap();
    let error = victim.simple_query("").await.unwrap_err();
    assert_eq!(error.code().unwrap().code(), "57P01");
}
