//! A secret that `secret_origins` binds to another service is not sent to Postgres.

use replay_runtime::{Error, ErrorKind, Mode};
use rstest::rstest;
use tokio_postgres::NoTls;

use crate::fake::Fake;
use crate::rig::start_for;
use crate::support::tape::Tape;
use crate::support::text::assert_omits;

/// Cargo sets it for every test, which makes it a secret that needs no set-up.
const VARIABLE: &str = "CARGO_PKG_NAME";
const SECRET: &str = env!("CARGO_PKG_NAME");

/// Records a login and one query, with the secret in place of `%`.
async fn record(fake: &Fake, origin: &str, password: &str, sql: &str) -> Result<(), Error> {
    let builder = Tape::new().builder(Mode::Record);
    let broker = builder.secret_origins([(VARIABLE, origin)]).build()?;
    let secret = broker.secret(VARIABLE)?;
    let url = fake.url().replace("open-sesame", password);
    let url = start_for(&broker, &url.replace('%', &secret));
    if let Ok((client, connection)) = tokio_postgres::connect(&url, NoTls).await {
        tokio::spawn(connection);
        let _ = client.batch_execute(&sql.replace('%', &secret)).await;
    }
    broker.finish().map(drop)
}

#[rstest]
#[case("its-own", "INSERT INTO notes VALUES ('%')")]
#[case("its-own", "SET app.note = '%'")]
#[case("its-own", "DEALLOCATE ALL -- %")]
#[case("%", "SELECT 1")]
#[tokio::test]
async fn a_secret_of_another_origin_is_refused(#[case] password: &str, #[case] sql: &str) {
    let fake = Fake::with_tls(None);
    let verdict = record(&fake, "https://api.test", password, sql).await;
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Credentials);
    assert_omits(fake.seen().concat(), &[SECRET]);
}

#[tokio::test]
async fn a_password_reaches_the_server_that_it_is_bound_to() {
    let fake = Fake::with_tls(None);
    record(&fake, "127.0.0.1", "%", "SELECT 1").await.unwrap();
    assert_eq!(fake.seen()[0], format!("plain app:{SECRET}/shop"));
}
