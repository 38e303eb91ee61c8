//! Secrets, and values that the client makes up.

use std::time::SystemTime;

use replay_runtime::{Settings, cassette};
use tokio_postgres::types::Type;
use uuid::Uuid;

use crate::rig::{committed, connect, start, with_schema};
use crate::support::text::{assert_mentions, assert_omits};

const PASSWORD: &str = "kR7vQ2mXp9LsB4nTz8WcYd3H";
const IN_SQL: &str = "Jf5uN8aGe2VxC6qMh9ZrPw4K";
const TOKEN: &str = "Tb3yD7sLk2FwR9gHn5XcVm8Q";

#[cassette("postgres/passwords")]
#[tokio::test]
async fn a_password_is_stored_and_a_token_is_read() {
    let table = "CREATE TABLE users (name text, password text)";
    let client = with_schema(&start(), "logins", table).await;
    let sql = "INSERT INTO users (name, password) VALUES ($1, $2)";
    client.execute(sql, &[&"ada", &PASSWORD]).await.unwrap();
    let sql = format!("INSERT INTO users (name, password) VALUES ('bob', '{IN_SQL}')");
    client.batch_execute(&sql).await.unwrap();

    // The server makes the token, so that only the column's name shows what it is.
    let backwards: String = TOKEN.chars().rev().collect();
    let sql = "SELECT name, reverse($1) AS access_token FROM users WHERE name = 'ada'";
    let row = client.query_one(sql, &[&backwards]).await.unwrap();
    assert_eq!(row.get::<_, &str>("name"), "ada");
    assert!(!row.get::<_, &str>("access_token").is_empty());
}

#[test]
fn neither_is_in_the_cassette() {
    let tape = committed("passwords");
    assert_omits(tape.contents(), &[PASSWORD, IN_SQL, TOKEN]);
    assert_mentions(tape.text(), &["ada", "bob"]);
    assert!(tape.cassette().check(&Settings::default()).is_empty());
}

#[cassette("postgres/typed_secrets", redact = ["$..pin", "$..seed"])]
#[tokio::test]
async fn a_placeholder_decodes_as_its_type() {
    let client = with_schema(&start(), "typed", "").await;
    let sql = "SELECT md5('a')::uuid AS api_key, 1234 * 5678 AS pin, sha256('b') AS seed";
    let row = client.query_one(sql, &[]).await.unwrap();
    assert_eq!(*row.columns()[0].type_(), Type::UUID);
    row.try_get::<_, Uuid>("api_key").unwrap();
    row.try_get::<_, i32>("pin").unwrap();
    row.try_get::<_, Vec<u8>>("seed").unwrap();
}

#[test]
fn no_typed_secret_is_in_the_cassette() {
    let values = ["0cc175b9", "7006652", "3e23e8160039594a"];
    assert_omits(committed("typed_secrets").contents(), &values);
}

#[cassette("postgres/generated", generated = ["uuid"])]
#[tokio::test]
async fn an_id_that_the_client_makes_up_comes_back() {
    let client = with_schema(&start(), "orders", "CREATE TABLE orders (id uuid)").await;
    let id = Uuid::new_v4();
    let sql = "INSERT INTO orders (id) VALUES ($1)";
    client.execute(sql, &[&id]).await.unwrap();
    let sql = format!("SELECT id FROM orders WHERE id = '{id}'");
    let row = client.query_one(&sql, &[]).await.unwrap();
    assert_eq!(row.get::<_, Uuid>(0), id);
}

#[cassette("postgres/generated_time", generated = ["time"])]
#[tokio::test]
async fn the_current_time_comes_back() {
    let client = connect(&start()).await;
    let now = SystemTime::now();
    let sql = "SELECT $1::timestamptz AS zoned, $2::timestamp AS plain";
    let row = client.query_one(sql, &[&now, &now]).await.unwrap();
    for column in ["zoned", "plain"] {
        let rounded_off = now.duration_since(row.get(column)).unwrap();
        assert_eq!(rounded_off.as_micros(), 0);
    }
}
