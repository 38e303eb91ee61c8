//! Parameters and rows, and the JSON that they are stored as.

use std::error::Error;
use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use replay_runtime::cassette;
use tokio_postgres::Client;
use tokio_postgres::types::{FromSql, ToSql, Type};

use crate::rig::{committed, connect, start, with_schema};
use crate::support::text::{assert_mentions, assert_omits};

async fn assert_echoes<T>(client: &Client, ty: &str, value: T)
where
    T: ToSql + for<'a> FromSql<'a> + PartialEq + Sync,
{
    let sql = format!("SELECT $1::{ty} AS echo");
    let row = client.query_one(&sql, &[&value]).await.unwrap();
    assert_eq!(row.get::<_, T>(0), value, "{ty}");
}

#[cassette("postgres/values")]
#[tokio::test]
async fn values_come_back_as_they_were_sent() {
    let client = connect(&start()).await;
    let landing = SystemTime::UNIX_EPOCH - Duration::from_millis(14_182_939_500);
    assert_echoes(&client, "bool", true).await;
    assert_echoes(&client, "int8", i64::MIN).await;
    assert_echoes(&client, "float8", 0.1_f64).await;
    assert_echoes(&client, "text", "naïve \"quote\"\n".to_owned()).await;
    assert_echoes(&client, "text", None::<String>).await;
    assert_echoes(&client, "bytea", vec![0_u8, 255]).await;
    assert_echoes(&client, "timestamptz", landing).await;
    assert_echoes(&client, "inet", IpAddr::from([10, 0, 0, 7])).await;
    assert_echoes(&client, "int4[]", vec![Some(1), None]).await;
    assert_echoes(&client, "text[]", Vec::<String>::new()).await;
}

/// The server's own two forms of each value are the reference for the codecs.
#[cassette("postgres/formats")]
#[tokio::test]
async fn a_row_is_read_in_text_and_in_binary() {
    let client = connect(&start()).await;
    let sql = r#"SELECT -10000.050::numeric AS price, date '1999-12-31' AS day,
        interval '1 year 3 days 04:05:06' AS span, '{"a": [1, 2]}'::jsonb AS document,
        '{{1,2},{NULL,4}}'::int2[] AS grid, time '23:59:01.5' AS clock, 1.5::float4 AS ratio,
        'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS id, '10.0.0.0/8'::cidr AS network"#;
    assert_eq!(client.simple_query(sql).await.unwrap().len(), 3);
    assert_eq!(client.query_one(sql, &[]).await.unwrap().len(), 9);
}

#[test]
fn both_formats_are_stored_as_the_same_readable_json() {
    let cassette = committed("formats").cassette();
    let bodies = cassette.entries().iter().map(|it| it.response().body());
    let results: Vec<_> = bodies.filter(|it| it.starts_with(b"{\"rows\"")).collect();
    assert_eq!(results.len(), 2);
    assert_eq!(results[0], results[1]);
    let expected = [
        r#""price":"-10000.050""#,
        r#""document":{"a":[1,2]}"#,
        r#""grid":[[1,2],[null,4]]"#,
    ];
    assert_mentions(String::from_utf8_lossy(&results[0]), &expected);
    assert_omits(committed("values").text(), &["base64"]);
}

/// A value of any type, with the name of that type.
struct Raw(String, Vec<u8>);

impl FromSql<'_> for Raw {
    fn from_sql(ty: &Type, raw: &[u8]) -> Result<Self, Box<dyn Error + Send + Sync>> {
        Ok(Self(ty.name().to_owned(), raw.to_vec()))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// Each recording makes the types again, with other OIDs.
#[cassette("postgres/user_types")]
#[tokio::test]
async fn types_that_a_user_made_are_looked_up() {
    let types = "CREATE TYPE mood AS ENUM ('calm', 'cross'); CREATE TYPE day AS (n int, m mood)";
    let client = with_schema(&start(), "moods", types).await;
    let sql = "SELECT 'calm'::mood, ARRAY['cross'::mood], (1, 'calm')::day";
    let row = client.query_one(sql, &[]).await.unwrap();
    let Raw(name, bytes) = row.get(0);
    assert_eq!((&*name, &*bytes), ("mood", &b"calm"[..]));
    assert_eq!(row.get::<_, Vec<Raw>>(1)[0].1, b"cross");
    assert_eq!(row.get::<_, Raw>(2).0, "day");
}
