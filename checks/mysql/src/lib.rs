//! What the MySQL checks share. `.ci/mysql.sh` runs them.

use std::env::var;

/// The server's URL, with this database and these parameters after it.
pub fn url(rest: &str) -> String {
    let url = var("DATABASE_URL").unwrap();
    format!("{}/{rest}", url.rsplit_once('/').unwrap().0)
}

/// The name for a test's own database.
pub fn random_name() -> String {
    format!("test_{:032x}", fastrand::u128(..))
}

/// Recording leaves it at five, and replay tries others.
pub fn pool_size() -> u32 {
    var("POOL_SIZE").map_or(5, |size| size.parse().unwrap())
}

/// A value that a replay may change, and must then miss.
pub fn tea() -> String {
    var("TEA").unwrap_or("Assam".into())
}
