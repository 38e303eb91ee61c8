//! A double insert, which a sweep must find, beside its corrected twin.

use replay_runtime::cassette;
use sqlx::Result;

use crate::with_sqlx::migrated;

async fn insert_with_a_retry(sql: &'static str) -> Result<()> {
    let pool = migrated().await?;
    let attempt = || sqlx::query(sql).bind("Sencha").execute(&pool);
    if attempt().await.is_err() {
        attempt().await?;
    }
    Ok(())
}

#[cassette]
#[tokio::test]
async fn retries_after_any_error() -> Result<()> {
    insert_with_a_retry("INSERT INTO teas (name) VALUES (CONCAT(?, RAND()))").await
}

#[cassette]
#[tokio::test]
async fn retries_what_is_safe_to_repeat() -> Result<()> {
    insert_with_a_retry("INSERT INTO teas (name) VALUES (?) ON DUPLICATE KEY UPDATE stock = 0")
        .await
}
