//! Secrets that go into a function, come out of one, or are quoted by an error.

use std::pin::pin;

use bytes::Bytes;
use futures_util::SinkExt;
use replay_runtime::cassette;
use tokio_postgres::Error;

use crate::rig::{committed, start, with_schema};
use crate::support::text::assert_omits;
use crate::support::tokens::{opaque, shaped};
use crate::unlisted::assert_clean;

/// The MD5 of 1 to 6, which the server works out, so that no request names them.
const MADE: [&str; 6] = [
    "c4ca4238a0b923820dcc509a6f75849b",
    "c81e728d9d4c2f636f067f89cc14862c",
    "eccbc87e4b5ce2fe28308fd9f2a7baf3",
    "a87ff679a2f3e71d9181a67b7542122c",
    "e4da3b7fbbce2345d7772b0674a318d5",
    "1679091c5a880faf6fb5e6087eb1b2dc",
];

#[cassette("postgres/hashed")]
#[tokio::test]
async fn a_function_hashes_what_it_is_given() {
    let table = "CREATE TABLE users (name text, pw_hash text, api_key_digest bytea, content_hash text); \
                 CREATE FUNCTION crypt(text, text) RETURNS text RETURN $2";
    let client = with_schema(&start(), "hashed", table).await;
    for (seed, sql) in (1..).zip([
        "SELECT 1 FROM users WHERE name = $1 AND pw_hash = md5($2)",
        "SELECT 1 FROM users u WHERE name = $1 AND md5('salt' || $2) = u.pw_hash",
        "SELECT 1 FROM users WHERE name = $1 AND crypt($2, pw_hash) = pw_hash",
        "SELECT 1 FROM users WHERE name = $1 AND api_key_digest = sha256(convert_to($2, 'UTF8'))",
        "INSERT INTO users VALUES ($1, md5($2))",
        "SELECT 1 FROM users WHERE name = $1 AND content_hash = md5($2)",
    ]) {
        client.execute(sql, &[&"ada", &opaque(seed)]).await.unwrap();
    }
    client
        .batch_execute("UPDATE users SET pw_hash = md5('plum')")
        .await
        .unwrap();
}

#[test]
fn only_what_a_secrets_hash_is_made_of_is_replaced() {
    assert_clean(
        "hashed",
        (1..=5).map(opaque),
        &[&opaque(6), "ada", "'salt'", "'UTF8'"],
    );
    assert_omits(committed("hashed").text(), &["plum"]);
}

#[cassette("postgres/derived")]
#[tokio::test]
async fn a_result_is_not_named_for_its_column() {
    let table = "CREATE TABLE users AS SELECT n AS id, md5(n::text) AS password, 7654321 AS token_count, \
                 jsonb_build_object('api_key', md5(n::text)) AS doc, md5(n || 'x') AS etag FROM generate_series(1, 6) n";
    let client = with_schema(&start(), "derived", table).await;
    for sql in [
        "SELECT coalesce(password, '') FROM users WHERE id = 1",
        "SELECT p FROM (SELECT password AS p, id FROM users) u WHERE id = 2",
        "SELECT doc ->> 'api_key' FROM users WHERE id = 3",
        "UPDATE users u SET id = 4 WHERE id = 4 RETURNING CASE WHEN id > 0 THEN u.password::text END",
    ] {
        assert!(
            !client
                .query_one(sql, &[])
                .await
                .unwrap()
                .get::<_, &str>(0)
                .is_empty()
        );
    }
    let sql = "SELECT 1; SELECT one.*, array_agg(password) FROM users, (SELECT 1, 2) one(a, b) WHERE id > 4 GROUP BY 1, 2";
    client.simple_query(sql).await.unwrap();

    let sql = "SELECT coalesce(token_count, 0), length(password), CASE WHEN password <> '' THEN etag END, \
               '{\"(a)\": 1}'::jsonb::text, password IS NULL FROM users WHERE id = 1";
    let row = client.query_one(sql, &[]).await.unwrap();
    assert_eq!((row.get(0), row.get(1), row.get(4)), (7654321, 32, false));
    assert_eq!(row.get::<_, &str>(2).len(), 32);
    let document = client
        .simple_query("SELECT '{\"(a)\": 1}'::jsonb")
        .await
        .unwrap();
    let tokio_postgres::SimpleQueryMessage::Row(row) = &document[1] else {
        panic!("no row")
    };
    assert_eq!(row.get(0), Some("{\"(a)\": 1}"));
}

#[test]
fn such_a_result_is_replaced() {
    assert_clean("derived", MADE.map(String::from), &["7654321"]);
}

fn detail<T>(result: Result<T, Error>) -> String {
    let error = result.err().expect("it succeeded");
    error.as_db_error().unwrap().detail().unwrap().to_owned()
}

fn long(seed: u64) -> String {
    shaped("<alnum:120>", seed)
}

#[cassette("postgres/quoted")]
#[tokio::test]
async fn an_error_quotes_a_row() {
    let table = "CREATE TABLE keys (id int CHECK (id < 10), note text, api_key text UNIQUE, doc jsonb, \
                 token_count int DEFAULT 7654321, UNIQUE (note, token_count)); \
                 INSERT INTO keys (id, note, api_key) SELECT n, 'note ' || n, md5(n::text) FROM generate_series(1, 3) n; \
                 INSERT INTO keys (id, note, api_key, doc) SELECT 4, 'a, b', md5(4::text), '{\"a\": 1, \"b\": 2}'";
    let client = with_schema(&start(), "quoted", table).await;
    let run = async |sql: &str| client.batch_execute(sql).await;

    let text = detail(run("UPDATE keys SET api_key = md5(1::text) WHERE id = 2").await);
    assert!(
        text.starts_with("Key (api_key)=(") && text.ends_with(") already exists."),
        "{text}"
    );
    let text = detail(run("UPDATE keys SET note = 'note 1' WHERE id = 2").await);
    assert_eq!(
        text,
        "Key (note, token_count)=(note 1, 7654321) already exists."
    );
    let text = detail(run("UPDATE keys SET id = 12 WHERE id = 2").await);
    assert!(
        text.starts_with("Failing row contains (12, note 2, ")
            && text.ends_with(", null, 7654321)."),
        "{text}"
    );
    let text = detail(run("UPDATE keys SET id = 14 WHERE id = 4").await);
    assert!(
        text.starts_with("Failing row contains (14, a, b, "),
        "{text}"
    );

    // Once a transaction has failed, the server takes no question about this table.
    run("BEGIN").await.unwrap();
    detail(run("UPDATE keys SET id = 13 WHERE id = 3").await);
    run("ROLLBACK").await.unwrap();
    // Nor can another session see this one.
    run("BEGIN; CREATE TABLE drafts (id int NOT NULL, password text DEFAULT md5(5::text))")
        .await
        .unwrap();
    detail(run("INSERT INTO drafts (id) VALUES (NULL)").await);
    run("ROLLBACK").await.unwrap();
}

#[cassette("postgres/quoted_in_part")]
#[tokio::test]
async fn an_error_quotes_the_start_of_a_value() {
    let table = "CREATE TABLE keys (id int CHECK (id < 10), note text, api_key text)";
    let client = with_schema(&start(), "quoted_in_part", table).await;
    let sql = "INSERT INTO keys (id, note, api_key) VALUES (11, $1, $2)";
    let text = detail(client.execute(sql, &[&"one, two", &long(1)]).await);
    assert!(
        text.starts_with("Failing row contains (11, one, two, ") && text.ends_with("...)."),
        "{text}"
    );
    // A secret that is known from another column.
    let valid = "INSERT INTO keys (api_key) VALUES ($1)";
    client.execute(valid, &[&long(2)]).await.unwrap();
    detail(client.execute(sql, &[&long(2), &None::<&str>]).await);

    let mut sink = pin!(client.copy_in("COPY keys FROM STDIN").await.unwrap());
    sink.send(Bytes::from(format!("12\tthree\t{}\n", long(3))))
        .await
        .unwrap();
    detail(sink.finish().await);
}

#[test]
fn no_quoted_secret_is_stored() {
    assert_clean(
        "quoted",
        MADE[..5].iter().map(|own| own.to_string()),
        &["note 2"],
    );
    let starts = (1..=3).map(|seed| long(seed)[..40].to_owned());
    assert_clean("quoted_in_part", starts, &["one, two", "three"]);
}
