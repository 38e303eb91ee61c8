//! Connections, and committed cassettes to replay under other code or settings.

use replay_runtime::postgres::{Listen, Server};
use replay_runtime::{Broker, secret};
use tokio_postgres::{Client, Error, NoTls};

use crate::support::tape::Tape;

/// Starts a server for the current test, and gives its URL.
pub fn start() -> String {
    let server = Server::start(&secret("DATABASE_URL")).unwrap();
    server.url().to_owned()
}

/// The same for a broker of the test's own making.
pub fn start_for(broker: &Broker, upstream_url: &str) -> String {
    let listen = Listen::new().with_broker(broker.clone());
    listen.postgres(upstream_url).unwrap().url().to_owned()
}

pub async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// Connects, and runs `definitions` in a schema that is dropped and made again.
pub async fn with_schema(url: &str, name: &str, definitions: &str) -> Client {
    let client = connect(url).await;
    let sql = format!(
        "SET client_min_messages = warning; DROP SCHEMA IF EXISTS {name} CASCADE; \
         RESET client_min_messages; CREATE SCHEMA {name}; SET search_path = {name}; {definitions}"
    );
    client.batch_execute(&sql).await.unwrap();
    client
}

/// A copy of a committed cassette.
pub fn committed(name: &str) -> Tape {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cassettes/postgres");
    Tape::new().holding(std::fs::read(format!("{folder}/{name}.json")).unwrap())
}

/// The SQLSTATE of an error.
pub fn code(error: &Error) -> &str {
    error.code().expect("an error from the server").code()
}

pub fn message(error: &Error) -> &str {
    let error = error.as_db_error().expect("an error from the server");
    error.message()
}
