//! The flaws, over HTTP.

use std::sync::Arc;

use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};

use crate::{Result, retry};

/// Nothing listens there: the cassettes are written by hand.
pub const ORIGIN: &str = "http://127.0.0.1:8431";

#[derive(Clone)]
pub struct Shop {
    pub http: Client,
    pub url: String,
}

impl Shop {
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/{path}", self.url))
    }

    /// For a call whose answer is only its status.
    pub async fn tell(&self, method: Method, path: &str) -> Result {
        self.request(method, path)
            .send()
            .await?
            .error_for_status()?;
        Ok(())
    }

    pub async fn price(&self) -> Result<u64> {
        let response = self.request(Method::GET, "price").send().await?;
        let price: Value = response.error_for_status()?.json().await?;
        Ok(price["cents"].as_u64().ok_or("there is no price")?)
    }

    pub async fn price_trusting_the_body(&self) -> Result<u64> {
        let response = self.request(Method::GET, "price").send().await?;
        let body = response.error_for_status()?.text().await?;
        let price: Value = serde_json::from_str(&body).expect("the shop sends JSON");
        Ok(price["cents"].as_u64().ok_or("there is no price")?)
    }

    pub async fn warm_up(self) -> Result {
        let (done, wait) = oneshot::channel();
        tokio::spawn(async move { done.send(self.tell(Method::GET, "price").await) });
        wait.await?
    }

    pub async fn warm_up_waiting_only_for_success(self) {
        let done = Arc::new(Notify::new());
        let wait = done.clone();
        tokio::spawn(async move {
            if self.tell(Method::GET, "price").await.is_ok() {
                done.notify_one();
            }
        });
        wait.notified().await;
    }

    pub async fn charge_once(&self, key: Option<u64>) -> Result<Value> {
        let mut request = self.request(Method::POST, "charges");
        if let Some(key) = key {
            request = request.header("idempotency-key", key);
        }
        let response = request.json(&json!({ "cents": 500 })).send().await?;
        Ok(response.error_for_status()?.json().await?)
    }

    pub async fn charge(&self) -> Result<Value> {
        let key = fastrand::u64(..);
        retry::bounded(async || self.charge_once(Some(key)).await).await
    }

    pub async fn charge_with_new_keys(&self) -> Result<Value> {
        retry::bounded(async || self.charge_once(Some(fastrand::u64(..))).await).await
    }
}

#[cfg(test)]
mod tests {
    use replay_runtime::{BrokerBuilder, cassette};

    use super::*;

    fn shop() -> Shop {
        Shop {
            http: replay_runtime::http::client(),
            url: ORIGIN.into(),
        }
    }

    #[cassette("price")]
    #[tokio::test]
    async fn panics() {
        assert_eq!(shop().price_trusting_the_body().await.unwrap(), 500);
    }

    #[cassette("price")]
    #[tokio::test]
    async fn passes_the_error_to_the_tests_own_unwrap() {
        assert_eq!(shop().price().await.unwrap(), 500);
    }

    #[cassette("price")]
    #[tokio::test]
    async fn hangs() {
        shop().warm_up_waiting_only_for_success().await;
    }

    #[cassette("price")]
    #[tokio::test]
    async fn hears_of_a_failed_task() -> Result {
        shop().warm_up().await
    }

    #[cassette("price")]
    #[tokio::test]
    async fn retries_without_end() {
        let shop = shop();
        assert_eq!(retry::endless(async || shop.price().await).await, 500);
    }

    #[cassette("price")]
    #[tokio::test]
    async fn retries_a_get_with_backoff() {
        let shop = shop();
        assert_eq!(
            retry::bounded(async || shop.price().await).await.unwrap(),
            500
        );
    }

    #[cassette("charge")]
    #[tokio::test]
    async fn retries_with_a_new_key() {
        assert_eq!(shop().charge_with_new_keys().await.unwrap()["id"], "ch_1");
    }

    #[cassette("charge")]
    #[tokio::test]
    async fn retries_with_no_key() -> Result {
        let shop = shop();
        retry::bounded(async || shop.charge_once(None).await)
            .await
            .map(drop)
    }

    #[cassette("charge")]
    #[tokio::test]
    async fn retries_with_the_same_key() {
        assert_eq!(shop().charge().await.unwrap()["id"], "ch_1");
    }

    #[cassette("charge", accept_findings = ["unsafe-retry /charges"])]
    #[tokio::test]
    async fn has_its_finding_accepted() -> Result {
        shop().charge_with_new_keys().await.map(drop)
    }

    #[cassette("two_charges")]
    #[tokio::test]
    async fn means_to_charge_twice() {
        let shop = shop();
        assert_eq!(shop.charge().await.unwrap()["id"], "ch_1");
        assert_eq!(shop.charge().await.unwrap()["id"], "ch_2");
    }

    #[cassette("search")]
    #[tokio::test]
    async fn ignores_a_failure() {
        let _ = shop().tell(Method::POST, "search").await;
    }

    #[cassette("search")]
    #[tokio::test]
    async fn sends_an_alert_that_was_never_recorded() -> Result {
        let shop = shop();
        let result = shop.tell(Method::POST, "search").await;
        if result.is_err() {
            shop.tell(Method::POST, "alerts").await?;
        }
        result
    }

    fn searches_are_safe(builder: BrokerBuilder) -> BrokerBuilder {
        builder.mutating(|request| !request.target().ends_with("/search"))
    }

    #[cassette("search", configure = searches_are_safe)]
    #[tokio::test]
    async fn retries_a_post_that_is_declared_safe() -> Result {
        let shop = shop();
        retry::bounded(async || shop.tell(Method::POST, "search").await).await
    }

    #[cassette("cart", ordered)]
    #[tokio::test]
    async fn retries_a_put_and_a_delete_from_the_start() -> Result {
        let shop = shop();
        retry::bounded(async || {
            shop.tell(Method::PUT, "cart").await?;
            shop.tell(Method::DELETE, "cart").await
        })
        .await
    }

    async fn look_at(count: usize) -> Result {
        let shop = shop();
        for number in 1..=count {
            shop.tell(Method::GET, &format!("items/{number}")).await?;
        }
        Ok(())
    }

    #[cassette("items", allow_unused)]
    #[tokio::test]
    async fn looks_at_10_items() -> Result {
        look_at(10).await
    }

    #[cassette("items")]
    #[tokio::test]
    async fn looks_at_40_items() -> Result {
        look_at(40).await
    }

    #[cassette("price")]
    #[tokio::test]
    #[ignore = "it fails, so a sweep must skip it"]
    async fn fails_with_no_fault() {
        assert_eq!(shop().price().await.unwrap(), 0);
    }

    #[test]
    fn has_no_cassette_and_is_not_swept() {
        assert_eq!(std::env::var_os("CASSETTE_FAULT_LOG"), None);
    }
}
