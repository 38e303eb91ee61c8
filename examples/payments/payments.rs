//! The code under test. It knows nothing of cassettes.

use reqwest_middleware::ClientWithMiddleware;
use serde::Deserialize;
use serde_json::json;

use crate::journal::Journal;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Debug, PartialEq, Deserialize)]
pub struct Charge {
    pub id: String,
    pub cents: u64,
    pub status: String,
}

#[derive(Deserialize)]
struct Login {
    access_token: String,
}

pub struct Payments {
    http: ClientWithMiddleware,
    url: String,
    token: String,
}

impl Payments {
    pub async fn log_in(http: ClientWithMiddleware, url: String, secret: &str) -> Result<Self> {
        let request = http
            .post(format!("{url}/login"))
            .json(&json!({ "client_id": "shop", "client_secret": secret }));
        let login: Login = request.send().await?.error_for_status()?.json().await?;
        Ok(Self {
            http,
            url,
            token: login.access_token,
        })
    }

    /// A charge that fails may have been carried out all the same, so the retry has the same key.
    pub async fn charge(&self, journal: &Journal, cents: u64) -> Result<Charge> {
        let key = new_key(journal)?;
        match self.send_charge(&key, cents).await {
            Err(_) => self.send_charge(&key, cents).await,
            charge => charge,
        }
    }

    /// Wrong on purpose: if the first answer is lost, the customer pays twice.
    #[cfg(test)]
    pub async fn charge_carelessly(&self, journal: &Journal, cents: u64) -> Result<Charge> {
        match self.send_charge(&new_key(journal)?, cents).await {
            Err(_) => self.send_charge(&new_key(journal)?, cents).await,
            charge => charge,
        }
    }

    async fn send_charge(&self, key: &str, cents: u64) -> Result<Charge> {
        let request = self
            .http
            .post(format!("{}/charges", self.url))
            .bearer_auth(&self.token);
        let response = request
            .header("idempotency-key", key)
            .json(&json!({ "cents": cents }))
            .send()
            .await?;
        Ok(response.error_for_status()?.json().await?)
    }
}

fn new_key(journal: &Journal) -> Result<String> {
    let key = format!("{:032x}", fastrand::u128(..));
    journal.save(&key)?;
    Ok(key)
}
