//! The shop's client for the warehouse's API.

use serde::{Deserialize, Serialize};
use serde_json::json;

/// An order, as the shop and the warehouse both know it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub id: String,
    pub item: String,
    /// In milliseconds since 1970.
    pub placed_at: u64,
}

/// What a login gives.
#[derive(Clone, Deserialize)]
pub struct Session {
    access_token: String,
}

pub struct Warehouse {
    pub http: reqwest::Client,
    pub url: String,
    pub session: Session,
}

pub async fn log_in(http: &reqwest::Client, url: &str, password: &str) -> reqwest::Result<Session> {
    let credentials = json!({"user": "shop", "password": password});
    let request = http.post(format!("{url}/login")).json(&credentials);
    request.send().await?.error_for_status()?.json().await
}

impl Warehouse {
    /// Nothing, if the item is out of stock.
    pub async fn reserve(&self, order: &Order) -> reqwest::Result<Option<Order>> {
        let request = self.http.post(format!("{}/reservations", self.url));
        self.send(request.json(order)).await
    }

    pub async fn reservation(&self, id: &str) -> reqwest::Result<Option<Order>> {
        let request = self.http.get(format!("{}/reservations/{id}", self.url));
        self.send(request).await
    }

    async fn send(&self, request: reqwest::RequestBuilder) -> reqwest::Result<Option<Order>> {
        let request = request.bearer_auth(&self.session.access_token);
        let response = request.send().await?;
        if response.status() == reqwest::StatusCode::NOT_FOUND {
            return Ok(None);
        }
        response.error_for_status()?.json().await
    }
}
