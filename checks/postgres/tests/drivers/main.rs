//! Each driver, unmodified, against `postgres::Server` or under `intercept`.

mod with_deadpool;
mod with_diesel;
mod with_psql;
mod with_sqlx;
