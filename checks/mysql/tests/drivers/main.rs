//! Each driver, unmodified, under a bare `#[cassette]`.

mod planted;
#[cfg(feature = "diesel")]
mod with_diesel;
mod with_mysql_async;
mod with_sqlx;
