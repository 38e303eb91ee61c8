//! Rows that were edited by hand.

use replay_runtime::{__cli, ErrorKind, Mode, cassette};
use rstest::rstest;
use tokio_postgres::Error;

use crate::rig::{committed, connect, message, start, start_for};
use crate::support::text::assert_mentions;

/// Reads a row in the text format, and then one in the binary format.
async fn read_pets(url: &str) -> Result<(), Error> {
    let client = connect(url).await;
    client
        .simple_query("SELECT 'Rex' AS name, '2026-03-04'::date AS born, 3 AS legs")
        .await?;
    client
        .query("SELECT 'Tom' AS name, '2026-05-06'::date AS born", &[])
        .await?;
    client
        .batch_execute("SELECT '0044-03-15 BC'::date, '12026-01-01'::date, 'NaN'::float8")
        .await
}

#[cassette("postgres/pets")]
#[tokio::test]
async fn pets_are_read() {
    read_pets(&start()).await.unwrap();
}

#[rstest]
#[case(r#""name": "Rex", "#, "", "a row lacks the column `name`")]
#[case(r#""name": "Tom", "#, "", "a row lacks the column `name`")]
#[case(
    r#""2026-03-04""#,
    r#""04.03.2026""#,
    "`born` does not fit its type, which is written like 1970-01-01"
)]
#[case(r#""2026-05-06""#, r#""06.05.2026""#, "`born` does not fit its type")]
#[case(r#""legs": 3"#, r#""legs": "3,5""#, "`legs` does not fit its type")]
#[case(
    r#""legs": 3"#,
    r#""legs": 3, "tail": 1"#,
    "`tail` is not among the columns"
)]
#[tokio::test]
async fn a_mistake_is_named(#[case] from: &str, #[case] to: &str, #[case] cause: &str) {
    let tape = committed("pets").edited(from, to);
    let broker = tape.broker(Mode::Replay);
    let error = read_pets(&start_for(&broker, "")).await.unwrap_err();
    assert_mentions(message(&error), &[cause]);
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Corrupt);
    assert_mentions(&__cli::flaws(&tape.cassette())[0].1, &[cause]);
}

#[cassette("postgres/dropped_column", drop = ["$..name"])]
#[tokio::test]
async fn a_column_that_a_setting_drops_is_null() {
    let client = connect(&start()).await;
    let row = client
        .query_one("SELECT 'Rex' AS name, 3 AS legs", &[])
        .await
        .unwrap();
    assert_eq!((row.get::<_, Option<&str>>(0), row.get(1)), (None, 3));
}

#[cassette("postgres/german_dates")]
#[tokio::test]
async fn a_server_may_write_dates_in_another_style() {
    let client = connect(&start()).await;
    client
        .batch_execute("SET DateStyle = German")
        .await
        .unwrap();
    let messages = client
        .simple_query("SELECT '2026-03-04'::date")
        .await
        .unwrap();
    let tokio_postgres::SimpleQueryMessage::Row(row) = &messages[1] else {
        panic!("no row")
    };
    assert_eq!(row.get(0), Some("04.03.2026"));
}

#[test]
fn no_committed_cassette_has_a_flaw() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cassettes/postgres");
    for file in std::fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path())
    {
        let tape = committed(file.file_stem().unwrap().to_str().unwrap());
        assert_eq!(__cli::flaws(&tape.cassette()), [], "{file:?}");
    }
}
