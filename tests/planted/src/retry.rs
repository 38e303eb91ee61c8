//! Two ways to retry.

use std::time::Duration;

use crate::Result;

/// Three attempts, with backoff.
pub async fn bounded<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    for backoff in [5, 20] {
        match attempt().await {
            Ok(value) => return Ok(value),
            Err(_) => tokio::time::sleep(Duration::from_millis(backoff)).await,
        }
    }
    attempt().await
}

pub async fn endless<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> T {
    loop {
        if let Ok(value) = attempt().await {
            return value;
        }
    }
}
