//! The unsafe retry again, through each of the other adapters.

use replay_runtime::http::{Middleware, Server};
use replay_runtime::{BrokerBuilder, Client, Request, call, cassette, replayable};
use serde_json::json;

use crate::shop::{ORIGIN, Shop};
use crate::{Result, retry};

async fn charge_through_a_plain_client(url: &str) -> Result {
    let shop = Shop {
        http: reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()?,
        url: url.into(),
    };
    shop.charge_with_new_keys().await.map(drop)
}

#[cassette("charge")]
#[tokio::test]
async fn server() -> Result {
    let server = Server::start(ORIGIN)?;
    charge_through_a_plain_client(server.url()).await
}

#[cfg(target_os = "linux")]
#[cassette("charge")]
#[tokio::test]
#[ignore = "it needs the system call filter"]
async fn intercept() -> Result {
    charge_through_a_plain_client(ORIGIN).await
}

#[cassette("charge")]
#[tokio::test]
async fn middleware() -> Result {
    let http = reqwest::Client::builder().tls_certs_only([]).build()?;
    let http = reqwest_middleware::ClientBuilder::new(http);
    let http = http.with(Middleware::new()).build();
    retry::bounded(async || {
        let request = http.post(format!("{ORIGIN}/charges"));
        let response = request.json(&json!({ "cents": 500 })).send().await?;
        response.error_for_status()?;
        Ok(())
    })
    .await
}

#[cassette("queue")]
#[tokio::test]
async fn client() -> Result {
    let publish = Request::new("queue", "PUBLISH", "orders");
    retry::bounded(async || Ok(Client::default().send(publish.clone())?)).await?;
    Ok(())
}

#[replayable(error_from = Into::into)]
trait Bank {
    fn pay(&self) -> Result<u64>;
}

struct Offline;

impl Bank for Offline {
    fn pay(&self) -> Result<u64> {
        Err("only replay can answer".into())
    }
}

fn paying_mutates(builder: BrokerBuilder) -> BrokerBuilder {
    builder.mutating(|request| request.action() == "Bank::pay")
}

/// `today` has no error to fail with, so it is not swept.
#[cassette("bank", configure = paying_mutates)]
#[tokio::test]
async fn replayable_trait() -> Result {
    assert_eq!(call("today", &(), || 0), 17);
    let bank = ReplayableBank::new(|| Offline);
    retry::bounded(async || bank.pay()).await.map(drop)
}
