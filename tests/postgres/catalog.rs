//! Only a query that reads nothing but the catalog is taken for a driver's own.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;
use tokio_postgres::SimpleQueryMessage;

use crate::fake::Fake;
use crate::rig::{connect, start_for};
use crate::support::tape::Tape;

/// Runs the statements against a server that counts them, and gives the values of their rows.
async fn run(tape: &Tape, mode: Mode, statements: &[&str]) -> Result<Vec<String>, ErrorKind> {
    let mut count = 0;
    let fake = Fake::start(move |_| {
        count += 1;
        vec![count.to_string()]
    });
    let broker = tape.broker(mode);
    let client = connect(&start_for(&broker, &fake.url())).await;
    let mut values = Vec::new();
    for sql in statements {
        for message in client.simple_query(sql).await.unwrap_or_default() {
            if let SimpleQueryMessage::Row(row) = message {
                values.push(row.get(0).unwrap().to_owned());
            }
        }
    }
    broker.finish().map_err(|error| error.kind())?;
    Ok(values)
}

#[rstest]
#[tokio::test]
async fn a_statement_that_only_mentions_the_catalog_is_an_ordinary_entry(
    #[values(
        "SELECT pg_type FROM payments",
        "SELECT kind AS pg_enum FROM payments pg_range",
        "SELECT 'FROM pg_type' FROM payments /* FROM pg_type */",
        "SELECT * FROM shop.pg_type",
        "SELECT typname FROM pg_type t JOIN payments p ON p.kind = t.oid",
        "SELECT typname FROM pg_type t JOIN pg_enum e ON ARRAY[1, 2] = e.list, payments",
        "SELECT (SELECT max(total) FROM payments) FROM pg_catalog.pg_type",
        "SELECT * FROM pg_type, open_payments()",
        "WITH pg_type AS (SELECT next_payment()) SELECT * FROM pg_type",
        "SELECT set_config('jit', 'off', true), total FROM payments",
        "SELECT pg_advisory_unlock_all FROM payments"
    )]
    sql: &str,
) {
    let tape = Tape::new();
    let statements = [sql, "UPDATE payments SET total = 1", sql];
    for mode in [Mode::Record, Mode::Replay] {
        assert_eq!(
            run(&tape, mode, &statements).await.unwrap(),
            ["1", "2", "3"]
        );
    }
    assert!(run(&tape, Mode::Replay, &statements[..2]).await.is_err());
}

#[rstest]
#[tokio::test]
async fn a_drivers_question_about_types_is_optional_and_repeatable(
    #[values(
        "SELECT t.oid FROM pg_catalog.pg_type t LEFT JOIN pg_range r ON r.rngtypid = t.oid, \
         pg_namespace n WHERE t.typelem IS DISTINCT FROM t.oid ORDER BY 1, typname",
        "WITH RECURSIVE tree(oid, depth) AS (SELECT oid, 0 FROM pg_type UNION ALL \
         SELECT a.atttypid, depth + 1 FROM tree, (SELECT * FROM pg_attribute) a) TABLE tree",
        "SELECT oid FROM (VALUES (1), (2)) wanted(oid) JOIN pg_type USING (oid)",
        "SELECT substring(typname FROM 2) FROM (pg_type JOIN generate_series(1, 2) s ON true)",
        "SELECT current_setting('jit'), set_config('jit', 'off', false)"
    )]
    sql: &str,
) {
    let tape = Tape::new();
    run(&tape, Mode::Record, &[sql]).await.unwrap();
    assert_eq!(run(&tape, Mode::Replay, &[sql; 2]).await.unwrap(), ["1"; 2]);
    run(&tape, Mode::Replay, &[]).await.unwrap();
}

#[tokio::test]
async fn a_cassette_that_has_such_a_statement_as_a_drivers_query_still_answers_it() {
    let tape = Tape::new();
    let lookup = "SELECT oid FROM pg_type";
    let statements = |sql| ["BEGIN", sql, "COMMIT", sql];
    run(&tape, Mode::Record, &statements(lookup)).await.unwrap();
    let sql = "SELECT pg_type FROM payments";
    let values = run(&tape.edited(lookup, sql), Mode::Replay, &statements(sql)).await;
    assert_eq!(values.unwrap(), ["1", "2", "3", "2"]);
}
