//! What the Postgres checks and the benchmark share. `.ci/steps/postgres` runs the checks.

use replay_runtime::postgres::Server;
use replay_runtime::secret;
use sqlx::migrate::Migrator;

pub static MIGRATOR: Migrator = sqlx::migrate!();

/// Starts a server for the current test, and gives its URL.
pub fn start() -> String {
    let server = Server::start(&secret("DATABASE_URL")).unwrap();
    server.url().to_owned()
}

/// SQL that drops a schema and makes it again, with no notice that depends on what it held.
pub fn reset(schema: &str) -> String {
    format!(
        "SET client_min_messages = warning; DROP SCHEMA IF EXISTS {schema} CASCADE; \
         CREATE SCHEMA {schema}"
    )
}

/// Recording leaves it at five, and replay tries others.
pub fn pool_size() -> u32 {
    std::env::var("POOL_SIZE").map_or(5, |size| size.parse().unwrap())
}
