//! Values whose columns the SQL does not list, and what asking the server for those may not do.

use std::pin::pin;

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use replay_runtime::{Mode, Settings, cassette};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_postgres::Client;
use tokio_postgres::binary_copy::{BinaryCopyInWriter, BinaryCopyOutStream};
use tokio_postgres::error::ErrorPosition;
use tokio_postgres::types::Type;
use uuid::Uuid;

use crate::fake::message;
use crate::rig::{code, committed, connect, start, start_for, with_schema};
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, opaque};

const USERS: &str = "CREATE TABLE users (name text, password text, token_count int)";

#[track_caller]
pub fn assert_clean(name: &str, secrets: impl IntoIterator<Item = String>, kept: &[&str]) {
    let tape = committed(name);
    for secret in secrets {
        assert_hidden(tape.contents(), &secret, name);
    }
    assert_mentions(tape.text(), kept);
    assert_eq!(tape.cassette().check(&Settings::default()), []);
}

async fn insert(client: &Client, name: &str, password: &str) {
    let sql = "INSERT INTO users VALUES ($1, $2, 1234567)";
    client.execute(sql, &[&name, &password]).await.unwrap();
}

#[cassette("postgres/unlisted_insert")]
#[tokio::test]
async fn an_insert_lists_no_columns() {
    let tables = format!(
        "{USERS}; INSERT INTO users VALUES ('first', '{}')",
        opaque(1)
    );
    let mut client = with_schema(&start(), "unlisted_insert", &tables).await;
    insert(&client, "ada", &opaque(2)).await;
    let sql = format!(
        "INSERT INTO unlisted_insert.USERS AS u VALUES ('bob', '{}'), ('eve', 'plum')",
        opaque(3)
    );
    client.batch_execute(&sql).await.unwrap();
    let sql = format!("INSERT INTO users SELECT $1, '{}'", opaque(4));
    client.execute(&sql, &[&"joe"]).await.unwrap();
    let sql = "MERGE INTO users USING (SELECT 1) one ON false WHEN NOT MATCHED THEN INSERT VALUES ($1, $2)";
    client.execute(sql, &[&"kim", &opaque(5)]).await.unwrap();

    // No other session could see this table, and its columns are in another order.
    let transaction = client.transaction().await.unwrap();
    let table = "CREATE TEMP TABLE users (api_key text, label text)";
    transaction.batch_execute(table).await.unwrap();
    let sql = "INSERT INTO users VALUES ($1, $2)";
    transaction
        .execute(sql, &[&opaque(6), &"build-7"])
        .await
        .unwrap();
    transaction.rollback().await.unwrap();

    let sql = "INSERT INTO users VALUES ('amy', 'pear', nothing)";
    let error = client.batch_execute(sql).await.unwrap_err();
    let position = error.as_db_error().unwrap().position();
    assert_eq!(position, Some(&ErrorPosition::Original(42)));
}

#[test]
fn its_secrets_are_replaced_and_nothing_else_is() {
    let kept = [
        "'first'", "ada", "'bob'", "joe", "kim", "build-7", "1234567",
    ];
    assert_clean("unlisted_insert", (1..=6).map(opaque), &kept);
    assert_omits(committed("unlisted_insert").text(), &["plum", "pear"]);
}

#[test]
fn check_finds_a_secret_that_is_edited_into_it() {
    let tape = committed("unlisted_insert");
    let text = tape.text();
    let (before, rest) = text.split_once("('bob', '").unwrap();
    let after = rest.split_once('\'').unwrap().1;
    let edited = tape.holding(format!("{before}('bob', 'hunter2'{after}"));
    let findings = edited.cassette().check(&Settings::default());
    assert_eq!(findings[0].place(), "request query:password");
}

async fn insert_ada(url: &str, name: &str, password: &str) {
    insert(
        &with_schema(url, "unlisted_match", USERS).await,
        name,
        password,
    )
    .await;
}

#[cassette("postgres/unlisted_match")]
#[tokio::test]
async fn one_user_is_inserted() {
    insert_ada(&start(), "ada", &opaque(1)).await;
}

#[tokio::test]
async fn another_password_matches_and_another_name_does_not() {
    let broker = committed("unlisted_match").broker(Mode::Replay);
    insert_ada(&start_for(&broker, ""), "ada", &opaque(2)).await;
    broker.finish().unwrap();

    let broker = committed("unlisted_match").broker(Mode::Replay);
    let url = start_for(&broker, "");
    let task = tokio::spawn(async move { insert_ada(&url, "bob", &opaque(1)).await });
    assert!(task.await.is_err());
    assert_mentions(broker.finish().unwrap_err(), &["$.name", "bob"]);
}

#[cassette("postgres/unlisted_random_table")]
#[tokio::test]
async fn the_table_may_have_a_name_that_is_made_up() {
    let table = format!("users_{}", Uuid::new_v4().simple());
    let client = with_schema(&start(), "unlisted_random", &USERS.replace("users", &table)).await;
    let sql = format!("INSERT INTO {table} VALUES ($1, $2)");
    assert_eq!(
        client.execute(&sql, &[&"ada", &opaque(1)]).await.unwrap(),
        1
    );
}

async fn copy_in(client: &Client, sql: &str, data: String) {
    let mut sink = pin!(client.copy_in(sql).await.unwrap());
    sink.send(Bytes::from(data)).await.unwrap();
    assert_eq!(sink.finish().await.unwrap(), 1);
}

#[cassette("postgres/unlisted_copy")]
#[tokio::test]
async fn a_copy_lists_no_columns_or_is_binary() {
    let table = "CREATE TABLE users (id int, twice int GENERATED ALWAYS AS (id * 2) STORED, name text, password text); \
                 INSERT INTO users (id, name, password) SELECT 1, 'seed', md5(1::text)";
    let client = with_schema(&start(), "unlisted_copy", table).await;
    copy_in(
        &client,
        "COPY users FROM STDIN",
        format!("2\tada\t{}\n", opaque(1)),
    )
    .await;
    let csv = format!("id,name,password\n3,\"bob,\njr\",{}\n", opaque(2));
    copy_in(&client, "COPY users FROM STDIN (FORMAT csv, HEADER)", csv).await;
    let types = [Type::INT4, Type::TEXT, Type::TEXT];
    for (seed, list) in [(3, ""), (4, "(id, name, password)")] {
        let sink = client
            .copy_in(&format!("COPY users {list} FROM STDIN BINARY"))
            .await;
        let mut writer = pin!(BinaryCopyInWriter::new(sink.unwrap(), &types));
        writer
            .as_mut()
            .write(&[&7654321, &"eve", &opaque(seed)])
            .await
            .unwrap();
        assert_eq!(writer.finish().await.unwrap(), 1);
    }

    for source in ["users", "(SELECT id, name, trim(password) FROM users)"] {
        let stream = client
            .copy_out(&format!("COPY {source} TO STDOUT BINARY"))
            .await;
        let rows: Vec<_> = BinaryCopyOutStream::new(stream.unwrap(), &types)
            .try_collect()
            .await
            .unwrap();
        assert_eq!(
            (rows.len(), rows[4].get(0), rows[4].get(1)),
            (5, 7654321, "eve")
        );
        assert!(!rows[0].get::<&str>(2).is_empty());
    }
    for source in ["users", "(SELECT * FROM users)"] {
        let lines = client.copy_out(&format!("COPY {source} TO STDOUT")).await;
        let lines: Vec<Bytes> = lines.unwrap().try_collect().await.unwrap();
        assert!(lines[0].starts_with(b"1\t") && lines.len() == 5);
    }
    let none = client
        .copy_out("COPY (SELECT id FROM users LIMIT 0) TO STDOUT BINARY")
        .await;
    let rows = BinaryCopyOutStream::new(none.unwrap(), &types[..1]);
    assert!(rows.try_collect::<Vec<_>>().await.unwrap().is_empty());
}

#[test]
fn no_secret_of_a_copy_is_stored() {
    let secrets = (1..=4)
        .map(opaque)
        .chain(["c4ca4238a0b923820dcc509a6f75849b".into()]);
    assert_clean(
        "unlisted_copy",
        secrets,
        &[r#""id": 7654321"#, "id,name,password", "seed"],
    );
}

/// All of it is rolled back, so that no other test loses the catalog.
const WITHOUT_CATALOG: [&str; 5] = [
    "CREATE TEMP TABLE notes (body text)",
    "CREATE ROLE unlisted_writer",
    "GRANT INSERT ON notes TO unlisted_writer",
    "REVOKE SELECT ON pg_catalog.pg_attribute FROM PUBLIC",
    "SET LOCAL ROLE unlisted_writer",
];

/// Runs statements with one Sync after them all, and gives each one's tag or error.
async fn in_one_batch(url: &str, statements: &[&str]) -> Vec<String> {
    let address = url.split(['@', '/']).nth(3).unwrap();
    let config: tokio_postgres::Config = url.parse().unwrap();
    let [user, database] = [config.get_user(), config.get_dbname()].map(|own| own.unwrap_or("app"));
    let names = format!("\0\x03\0\0user\0{user}\0database\0{database}\0\0");
    let mut bytes = message(0, names.as_bytes()).split_off(1);
    for sql in statements {
        bytes.extend(message(b'P', format!("\0{sql}\0\0\0").as_bytes()));
        bytes.extend([message(b'B', &[0; 8]), message(b'E', &[0; 5])].concat());
    }
    bytes.extend([message(b'S', b""), message(b'X', b"")].concat());
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(&bytes).await.unwrap();
    let mut endings = Vec::new();
    while let Ok(tag) = stream.read_u8().await {
        let mut body = vec![0; stream.read_u32().await.unwrap() as usize - 4];
        stream.read_exact(&mut body).await.unwrap();
        if tag == b'C' || tag == b'E' {
            endings.push(String::from_utf8(body).unwrap().replace('\0', ""));
        }
    }
    endings
}

#[cassette("postgres/unlisted_harmless")]
#[tokio::test]
async fn asking_changes_nothing_for_the_client() {
    let url = start();
    let client = with_schema(&url, "unlisted_harmless", USERS).await;
    let run = async |sql: &str| client.batch_execute(sql).await;

    // A snapshot of ours would come too early for these.
    run("BEGIN").await.unwrap();
    run("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; INSERT INTO users VALUES ('ada')")
        .await
        .unwrap();
    run("TRUNCATE users").await.unwrap();
    copy_in(
        &client,
        "COPY users FROM STDIN (FREEZE)",
        "bob\t\\N\t1\n".into(),
    )
    .await;
    let error = run("INSERT INTO nowhere VALUES ('ada')").await.unwrap_err();
    assert_eq!(code(&error), "42P01");
    let error = run(&format!(
        "INSERT INTO users VALUES ('ada', '{}')",
        opaque(1)
    ))
    .await;
    assert_eq!(code(&error.unwrap_err()), "25P02");
    run("ROLLBACK").await.unwrap();

    run(&format!("BEGIN; {}", WITHOUT_CATALOG.join("; ")))
        .await
        .unwrap();
    run("INSERT INTO notes VALUES ('first')").await.unwrap();
    run("ROLLBACK").await.unwrap();
    let batch = [
        &WITHOUT_CATALOG[..],
        &["INSERT INTO notes VALUES ('second')", "ROLLBACK"],
    ]
    .concat();
    assert_eq!(
        in_one_batch(&url, &batch).await[5..],
        ["INSERT 0 1", "ROLLBACK"]
    );

    // A batch is one transaction, which a Sync of ours would have committed.
    let sql = format!(
        "INSERT INTO unlisted_harmless.users VALUES ('eve', '{}')",
        opaque(2)
    );
    let endings = in_one_batch(
        &url,
        &[&sql, &sql.replace(&opaque(2), &opaque(3)), "SELECT 1 / 0"],
    )
    .await;
    assert_mentions(&endings[2], &["22012"]);
    let count = connect(&url)
        .await
        .query_one("SELECT count(*) FROM unlisted_harmless.users", &[])
        .await;
    assert_eq!(count.unwrap().get::<_, i64>(0), 0);
}

#[test]
fn even_a_failed_transaction_and_a_batch_keep_their_secrets() {
    assert_clean("unlisted_harmless", (1..=3).map(opaque), &["'eve'"]);
    assert_clean("unlisted_random_table", [opaque(1)], &["ada"]);
}
