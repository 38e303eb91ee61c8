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
            "backup code",
            "django-otp device",
            "oban reset mail",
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
        &["Active Storage blob", "active storage key"],
    );
}

#[test]
fn redis_secrets_are_replaced_or_refused() {
    assert_wrong_rows(
        SECRETS,
        "redis",
        with_redis::recorder(),
        &[
            "connect-redis id",
            "session id in the key",
            "sidekiq devise mail",
        ],
    );
}

#[test]
fn ordinary_redis_values_are_stored_unchanged() {
    assert_wrong_rows(ORDINARY, "redis", with_redis::recorder(), &["otp cooldown"]);
}
