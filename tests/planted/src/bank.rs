//! The flaws, over Postgres.
//!
//! Tests share cassettes, so record one test of each, with `DATABASE_URL` set and after running
//! `tests/schema.sql` there.

use std::sync::Arc;

use tokio::sync::Notify;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, NoTls};

use crate::Result;

const BALANCE: &str = "SELECT balance FROM planted.accounts WHERE id = 1";
const DEBIT: &str = "UPDATE planted.accounts SET balance = balance - $1 WHERE id = 2";
const CLAIM: &str = "INSERT INTO planted.payments VALUES ($1) ON CONFLICT DO NOTHING";

#[derive(Clone)]
pub struct Bank {
    pub url: String,
}

impl Bank {
    async fn connect(&self) -> Result<Client> {
        let (client, connection) = tokio_postgres::connect(&self.url, NoTls).await?;
        tokio::spawn(connection);
        Ok(client)
    }

    pub async fn balance(&self) -> Result<i32> {
        let row = self.connect().await?.query_one(BALANCE, &[]).await?;
        Ok(row.try_get(0)?)
    }

    pub async fn balance_trusting_the_database(&self) -> Result<i32> {
        let row = self.connect().await?.query_one(BALANCE, &[]).await;
        Ok(row.expect("the account exists").try_get(0)?)
    }

    pub async fn warm_up(self) -> Result {
        tokio::spawn(async move { self.balance().await.map(drop) }).await?
    }

    pub async fn warm_up_waiting_only_for_success(self) {
        let done = Arc::new(Notify::new());
        let wait = done.clone();
        tokio::spawn(async move {
            if self.balance().await.is_ok() {
                done.notify_one();
            }
        });
        wait.notified().await;
    }

    /// With a `payment`, it has no effect the second time.
    pub async fn debit(&self, payment: Option<&str>) -> Result {
        debit(&mut self.connect().await?, payment)
            .await
            .map_err(Into::into)
    }

    /// Tries again after a conflict, on the same connection.
    pub async fn debit_despite_conflicts(&self, attempts: usize) -> Result {
        let mut client = self.connect().await?;
        for _ in 0..attempts {
            match debit(&mut client, None).await {
                Err(error) if error.code() == Some(&SqlState::T_R_SERIALIZATION_FAILURE) => {}
                result => return Ok(result?),
            }
        }
        Err("too many conflicts".into())
    }
}

async fn debit(
    client: &mut Client,
    payment: Option<&str>,
) -> std::result::Result<(), tokio_postgres::Error> {
    let transaction = client.transaction().await?;
    if let Some(payment) = payment
        && transaction.execute(CLAIM, &[&payment]).await? == 0
    {
        return Ok(());
    }
    transaction.execute(DEBIT, &[&30]).await?;
    transaction.commit().await
}

#[cfg(test)]
mod tests {
    use replay_runtime::cassette;
    use replay_runtime::postgres::Server;

    use super::*;
    use crate::retry;

    fn bank() -> Bank {
        let url = std::env::var("DATABASE_URL");
        let server = Server::start(url.as_deref().unwrap_or("postgres://app@127.0.0.1:5432"));
        Bank {
            url: server.unwrap().url().into(),
        }
    }

    #[cassette("balance")]
    #[tokio::test]
    async fn panics() {
        assert_eq!(bank().balance_trusting_the_database().await.unwrap(), 100);
    }

    #[cassette("balance")]
    #[tokio::test]
    async fn passes_the_error_on() {
        assert_eq!(bank().balance().await.unwrap(), 100);
    }

    #[cassette("balance")]
    #[tokio::test]
    async fn hangs() {
        bank().warm_up_waiting_only_for_success().await;
    }

    #[cassette("balance")]
    #[tokio::test]
    async fn hears_of_a_failed_task() -> Result {
        bank().warm_up().await
    }

    #[cassette("balance")]
    #[tokio::test]
    async fn ignores_a_failure() {
        let _ = bank().balance().await;
    }

    #[cassette("debit")]
    #[tokio::test]
    async fn retries_conflicts_without_end() -> Result {
        bank().debit_despite_conflicts(usize::MAX).await
    }

    #[cassette("debit")]
    #[tokio::test]
    async fn retries_conflicts_three_times() -> Result {
        bank().debit_despite_conflicts(3).await
    }

    #[cassette("debit")]
    #[tokio::test]
    async fn retries_after_a_lost_commit() -> Result {
        let bank = bank();
        retry::bounded(async || bank.debit(None).await).await
    }

    #[cassette("claimed_debit")]
    #[tokio::test]
    async fn retries_a_transaction_that_has_a_key() -> Result {
        let bank = bank();
        retry::bounded(async || bank.debit(Some("order-7")).await).await
    }
}
