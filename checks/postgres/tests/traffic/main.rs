//! The Postgres and the Redis rows of the traffic tables, recorded from real servers. Each test names
//! the rows that are handled wrongly, so that any change shows.

#[path = "../../../../tests/support"]
#[allow(dead_code, reason = "the suite uses the rest")]
mod support {
    pub mod tape;
    pub mod text;
    pub mod tokens;
    pub mod traffic;
}

mod with_postgres;
mod with_redis;

use support::traffic::{ORDINARY, SECRETS, assert_wrong_rows};

#[test]
fn postgres_secrets_are_replaced_or_refused() {
    let record = with_postgres::recorder("traffic_a");
    assert_wrong_rows(
        SECRETS,
        "postgres",
        record,
        &[
            "Terraform pg state",
            "ThingsBoard device credentials",
            "one setting by name",
        ],
    );
}

#[test]
fn ordinary_postgres_rows_are_stored_unchanged() {
    let record = with_postgres::recorder("traffic_b");
    assert_wrong_rows(
        ORDINARY,
        "postgres",
        record,
        &[
            "card authorisation record",
            "dbt surrogate keys",
            "satellite passes",
            "text search tokens 2",
            "translations 3",
        ],
    );
}

#[test]
fn redis_secrets_are_replaced_or_refused() {
    assert_wrong_rows(
        SECRETS,
        "redis",
        with_redis::recorder(),
        &["LoRaWAN session", "Sidekiq Devise mail"],
    );
}

#[test]
fn ordinary_redis_values_are_stored_unchanged() {
    assert_wrong_rows(ORDINARY, "redis", with_redis::recorder(), &[]);
}
