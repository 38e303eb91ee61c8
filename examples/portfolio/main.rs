//! A service with Postgres, Redis and a WebSocket, whose tests replay with none of them installed.
//!
//! ```text
//! cargo test --example portfolio             # replays tests/cassettes/portfolio/
//!
//! export DATABASE_URL=postgres://… REDIS_URL=redis://…
//! RECORD=1 cargo test --example portfolio    # records them again
//! cargo run --example portfolio              # the same code, with no cassette
//! ```

mod exchange;
mod portfolio;

use std::env;

use portfolio::{Portfolio, Result, Urls};

#[tokio::main]
async fn main() -> Result<()> {
    let urls = Urls {
        database: env::var("DATABASE_URL")?,
        cache: env::var("REDIS_URL")?,
        quotes: exchange::start().await?,
    };
    let mut portfolio = Portfolio::open(&urls).await?;
    portfolio.deposit(1000).await?;
    portfolio.buy("TEA", 2).await?;
    println!("{:?}", portfolio.summary().await?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use replay_runtime::{cassette, http, postgres, redis, secret};

    use super::portfolio::Summary;
    use super::{Portfolio, Result, Urls, exchange};

    /// The service gets three other URLs, and nothing else about it changes.
    async fn open() -> Result<Portfolio> {
        // A real test would name the exchange's `wss://` URL. Ours is started here.
        let exchange = exchange::start().await?;
        let urls = Urls {
            database: postgres::Server::start(&secret("DATABASE_URL"))?
                .url()
                .into(),
            cache: redis::Server::start(&secret("REDIS_URL"))?.url().into(),
            quotes: http::Server::start(&exchange)?.url().into(),
        };
        Portfolio::open(&urls).await
    }

    #[cassette("portfolio/purchase")]
    #[tokio::test]
    async fn a_purchase_turns_cash_into_shares() -> Result<()> {
        let mut portfolio = open().await?;
        portfolio.deposit(1000).await?;
        portfolio.buy("TEA", 2).await?;
        let summary = portfolio.summary().await?;
        assert_eq!(
            summary,
            Summary {
                cash: 400,
                shares: 600
            }
        );
        Ok(())
    }

    #[cassette("portfolio/overdraft")]
    #[tokio::test]
    async fn a_purchase_without_the_cash_is_rolled_back() -> Result<()> {
        let mut portfolio = open().await?;
        portfolio.deposit(1000).await?;
        let refusal = portfolio.buy("COCOA", 3).await.unwrap_err();
        assert_eq!(refusal.to_string(), "not enough cash");
        let summary = portfolio.summary().await?;
        assert_eq!(
            summary,
            Summary {
                cash: 1000,
                shares: 0
            }
        );
        Ok(())
    }
}
