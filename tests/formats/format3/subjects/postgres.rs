//! What an entry of Postgres knows of its session, its schema, its columns and its timing.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::SinkExt;
use replay_runtime::cassette;
use tokio_postgres::{Client, Error, NoTls};

use super::{token, variable, vary};

async fn connect() -> Result<Client, Error> {
    let (client, connection) = tokio_postgres::connect(&variable("DATABASE_URL"), NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

#[cassette("postgres/session")]
#[tokio::test]
#[ignore]
async fn session() -> Result<(), Error> {
    let [tenant, owner, other] = [connect().await?, connect().await?, connect().await?];
    let sql = "SELECT set_config('app.tenant', $1, false)";
    tenant.execute(sql, &[&"7"]).await?;
    let sql = "SELECT current_setting('app.tenant')";
    let row = vary("setting", &tenant, &other).query_one(sql, &[]).await?;
    assert_eq!(row.get::<_, &str>(0), "7");

    let all = "SELECT * FROM notes";
    owner
        .batch_execute("CREATE TEMP TABLE notes (id int)")
        .await?;
    assert_eq!(owner.prepare(all).await?.columns().len(), 1);
    owner
        .batch_execute("ALTER TABLE notes ADD body text")
        .await?;
    assert_eq!(owner.prepare(all).await?.columns().len(), 2);
    vary("table", &owner, &other)
        .batch_execute("DELETE FROM notes")
        .await
}

/// Both transactions have the same number, and the savepoint has another name on each run.
#[cassette("postgres/transactions")]
#[tokio::test]
#[ignore]
async fn transactions() -> Result<(), Error> {
    let (mut client, other) = (connect().await?, connect().await?);
    let transaction = client.transaction().await?;
    let portal = transaction
        .bind("SELECT generate_series(1, 3)", &[])
        .await?;
    for count in [2, 1] {
        assert_eq!(transaction.query_portal(&portal, 2).await?.len(), count);
    }
    transaction.commit().await?;

    let name = format!("s{}", fastrand::u32(..));
    client.batch_execute("BEGIN").await?;
    client.batch_execute(&format!("SAVEPOINT {name}")).await?;
    vary("outside", &client, &other)
        .batch_execute("CREATE TABLE drafts ()")
        .await?;
    client.batch_execute(&format!("ROLLBACK TO {name}")).await?;
    client.batch_execute("COMMIT").await
}

/// No statement names the column that holds the secret, or the result has another name.
#[cassette("postgres/columns")]
#[tokio::test]
#[ignore]
async fn columns() -> Result<(), Error> {
    let (client, key) = (connect().await?, token());
    let table = "CREATE TABLE users (name text, api_key text UNIQUE)";
    client.batch_execute(table).await?;
    let sql = format!(
        "INSERT INTO users VALUES ('{}', '{key}')",
        vary("name", "ada", "eve")
    );
    client.batch_execute(&sql).await?;

    let sql = "INSERT INTO users VALUES ($1, $2)";
    let error = client.execute(sql, &[&"bob", &key]).await.unwrap_err();
    let detail = format!("Key (api_key)=({key}) already exists.");
    assert_eq!(error.as_db_error().unwrap().detail(), Some(&detail[..]));
    let sql = "SELECT coalesce(api_key, '') FROM users";
    assert_eq!(client.query_one(sql, &[]).await?.get::<_, &str>(0), key);

    let mut rows = pin!(client.copy_in("COPY users FROM STDIN").await?);
    let row = format!("{}\t{}\n", vary("copy", "cy", "eve"), token());
    rows.send(Bytes::from(row)).await?;
    assert_eq!(rows.finish().await?, 1);
    Ok(())
}

/// Replay would answer at once, if the entry did not say how long it took.
#[cassette("postgres/deadline")]
#[tokio::test]
#[ignore]
async fn deadline() -> Result<(), Error> {
    let client = connect().await?;
    let slow = client.batch_execute("SELECT pg_sleep(2)");
    let patience = Duration::from_millis(300);
    assert!(tokio::time::timeout(patience, slow).await.is_err());
    assert_eq!(client.query_one("SELECT 7", &[]).await?.get::<_, i32>(0), 7);
    Ok(())
}

/// A pool's health check is no call, but a condition.
#[cassette("postgres/ended_session")]
#[tokio::test]
#[ignore]
async fn ended_session() -> Result<(), Error> {
    let (idle, other) = (connect().await?, connect().await?);
    idle.batch_execute("SET application_name = 'idle'").await?;
    idle.simple_query("").await?;
    let end = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity \
               WHERE application_name = 'idle'";
    other.batch_execute(end).await?;
    let error = idle.simple_query("").await.unwrap_err();
    assert_eq!(error.code().unwrap().code(), "57P01");
    Ok(())
}
