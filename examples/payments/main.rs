//! A payments client whose cassette is safe to publish.
//!
//! - `secret()` gives the credential when recording and a placeholder in replay. The token from the login gets one too.
//! - The idempotency key is new on every run, and the call still matches.
//! - A checkpoint guard refuses any charge whose key is not yet on disk, in replay as well.
//! - A `keep` list leaves the card holder's details out of the file.
//! - One way to retry charges twice. Its test passes, and `cargo cassette faults` finds the flaw.
//!
//! ```text
//! cargo test --example payments             # replays tests/cassettes/payments/
//! RECORD=1 cargo test --example payments    # records it again; .cargo/config.toml sets PAYMENTS_SECRET
//! cargo run --example payments              # the same client, with no cassette
//! cargo cassette faults --example payments  # fails each call in turn
//! ```

#[path = "../support/api.rs"]
mod api;
mod journal;
mod payments;
mod service;

use journal::Journal;
use payments::{Payments, Result};

#[tokio::main]
async fn main() -> Result<()> {
    let secret = std::env::var("PAYMENTS_SECRET")?;
    let service = service::start(secret.clone());
    let http = reqwest::Client::builder().no_proxy().build()?;
    let journal = Journal::new(tempfile::tempfile()?);
    let payments = Payments::log_in(http.into(), service.url(), &secret).await?;
    println!("{:?}", payments.charge(&journal, 1999).await?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use replay_runtime::http::Middleware;
    use replay_runtime::{Broker, BrokerBuilder, ErrorKind, MemoryStore, Mode, cassette, secret};

    use super::payments::Charge;
    use super::{Journal, Payments, Result, api::Api, service};

    static JOURNAL: LazyLock<Journal> =
        LazyLock::new(|| Journal::new(tempfile::tempfile().unwrap()));

    /// A login is a POST, but it moves no money and so needs no key.
    fn guarded(builder: BrokerBuilder) -> BrokerBuilder {
        builder
            .mutating(|request| request.action() == "POST" && !request.target().ends_with("/login"))
            .checkpoint(|key| JOURNAL.contains(key).unwrap())
    }

    /// A real test would name the provider's sandbox. Ours is started here.
    async fn log_in(secret: &str) -> Result<(Payments, Api)> {
        let service = match Broker::current().unwrap().mode() {
            Mode::Replay => Api::start(|_| unreachable!("replay calls no service")),
            _ => service::start(secret.into()),
        };
        let http =
            reqwest_middleware::ClientBuilder::new(reqwest::Client::builder().no_proxy().build()?);
        Ok((
            Payments::log_in(http.with(Middleware::new()).build(), service.url(), secret).await?,
            service,
        ))
    }

    #[cassette("payments/charge", keep = ["$.access_token", "$.id", "$.cents", "$.status"], configure = guarded)]
    #[tokio::test]
    async fn charges_after_saving_the_key() -> Result<()> {
        let (payments, _service) = log_in(&secret("PAYMENTS_SECRET")).await?;
        let charge = payments.charge(&JOURNAL, 1999).await?;
        assert_eq!(
            charge,
            Charge {
                id: "ch_1".into(),
                cents: 1999,
                status: "paid".into()
            }
        );
        Ok(())
    }

    /// The recording has no failure, so nothing here shows what is wrong with the retry.
    #[cassette("payments/careless_charge", keep = ["$.access_token", "$.id", "$.cents", "$.status"], configure = guarded)]
    #[tokio::test]
    async fn charges_carelessly() -> Result<()> {
        let (payments, _service) = log_in(&secret("PAYMENTS_SECRET")).await?;
        let charge = payments.charge_carelessly(&JOURNAL, 1999).await?;
        assert_eq!(charge.status, "paid");
        Ok(())
    }

    /// A refusal would fail a `#[cassette]` test, so this one holds the broker itself to look at
    /// the verdict.
    #[tokio::test]
    async fn a_key_saved_in_the_wrong_place_stops_the_charge() -> Result<()> {
        let broker = guarded(Broker::builder(MemoryStore::new()).mode(Mode::Record)).build()?;
        let _entered = broker.enter();
        let (payments, _service) = log_in("another-made-up-secret").await?;

        let elsewhere = Journal::new(tempfile::tempfile()?);
        assert!(payments.charge(&elsewhere, 1999).await.is_err());
        assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Checkpoint);
        Ok(())
    }
}
