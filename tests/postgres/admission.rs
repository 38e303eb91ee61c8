//! What a guard refuses never reaches the server.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;
use tokio_postgres::NoTls;

use crate::fake::Fake;
use crate::rig::{connect, message, start_for};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

const LOGIN: &str = "plain app:open-sesame/shop";

/// Refuses each call that has `word` in its action or its SQL.
fn refusing(word: &'static str) -> Tape {
    Tape::new().with(move |builder| {
        builder.admit(move |request| {
            let is_refused = request.action() == word || request.target().contains(word);
            if is_refused {
                Err("not here".into())
            } else {
                Ok(())
            }
        })
    })
}

#[rstest]
#[case("SET ROLE admin")]
#[case("SELECT 'admin' FROM pg_catalog.pg_type")]
#[tokio::test]
async fn a_refused_statement_is_not_sent(#[case] sql: &str) {
    let fake = Fake::with_tls(None);
    let broker = refusing("admin").broker(Mode::Record);
    let client = connect(&start_for(&broker, &fake.url())).await;
    let error = client.batch_execute(sql).await.unwrap_err();
    assert_mentions(message(&error), &["not here"]);
    let error = client.prepare(sql).await.unwrap_err();
    assert_mentions(message(&error), &["not here"]);
    assert_eq!(fake.seen(), [LOGIN]);
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Admission);
}

#[tokio::test]
async fn a_refused_login_is_not_made() {
    let fake = Fake::with_tls(None);
    let broker = refusing("CONNECT").broker(Mode::Record);
    let connected = tokio_postgres::connect(&start_for(&broker, &fake.url()), NoTls).await;
    assert_mentions(message(&connected.err().unwrap()), &["not here"]);
    assert_eq!(fake.seen(), [""; 0]);
}

#[tokio::test]
async fn a_rollback_after_a_fault_brings_no_other_statement_past_the_guards() {
    let fake = Fake::with_tls(None);
    let broker = refusing("admin").broker(Mode::Record);
    let client = connect(&start_for(&broker, &fake.url())).await;
    client.batch_execute("BEGIN").await.unwrap();
    for sql in ["DROP TABLE admin", "ROLLBACK; DROP TABLE admin"] {
        client.batch_execute(sql).await.unwrap_err();
    }
    client.batch_execute("ROLLBACK").await.unwrap();
    assert_eq!(fake.seen(), [LOGIN, "BEGIN", "ROLLBACK"]);
}
