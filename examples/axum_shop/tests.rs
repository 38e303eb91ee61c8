//! The shop runs for real in every mode, since `pass_through` names it. Its calls to the warehouse
//! are recorded, and `generated` follows the ids and times that it makes up.

use std::sync::LazyLock;

use futures_util::future::join_all;
use replay_runtime::{Broker, Mode, cassette, http, shared_async};
use reqwest::{Response, StatusCode};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;

use crate::api::Api;
use crate::warehouse::{self, Order, Session, Warehouse};
use crate::{service, shop};

/// A real test would only name the real API.
static SERVICE: LazyLock<Api> = LazyLock::new(|| match Broker::current().unwrap().mode() {
    Mode::Replay => Api::start(|_| unreachable!("replay calls no service")),
    _ => service::start(),
});

static SESSION: OnceCell<Session> = OnceCell::const_new();

async fn log_in() -> Session {
    let session = warehouse::log_in(&http::client(), &SERVICE.url(), service::PASSWORD).await;
    session.unwrap()
}

/// Starts the shop, and gives its URL.
async fn start_shop() -> String {
    let session = SESSION.get_or_init(|| shared_async("axum_shop/login", log_in()));
    let router = shop::router(Warehouse {
        session: session.await.clone(),
        http: http::client(),
        url: SERVICE.url(),
    });
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(axum::serve(listener, router).into_future());
    format!("http://localhost:{port}")
}

async fn place(shop: &str, item: &str) -> Response {
    let request = http::client().post(format!("{shop}/orders"));
    request.json(&json!({"item": item})).send().await.unwrap()
}

async fn assert_can_be_looked_up(shop: &str, item: &str) {
    let placed: Order = place(shop, item).await.json().await.unwrap();
    assert_eq!(placed.item, item);
    let request = http::client().get(format!("{shop}/orders/{}", placed.id));
    let found: Order = request.send().await.unwrap().json().await.unwrap();
    assert_eq!(found, placed);
}

#[cassette("axum_shop/{test}", pass_through = ["localhost"], generated = ["uuid", "time"])]
#[tokio::test]
async fn a_placed_order_can_be_looked_up() {
    assert_can_be_looked_up(&start_shop().await, "tea").await;
}

#[cassette("axum_shop/{test}", pass_through = ["localhost"], generated = ["uuid", "time"])]
#[tokio::test]
async fn an_item_that_is_out_of_stock_is_refused() {
    let response = place(&start_shop().await, "caviar").await;
    assert_eq!(response.status(), StatusCode::CONFLICT);
}

#[cassette("axum_shop/{test}", pass_through = ["localhost"], generated = ["uuid", "time"])]
#[tokio::test(flavor = "multi_thread")]
async fn customers_who_order_at_once_each_get_their_own() {
    let shop = start_shop().await;
    join_all(["tea", "jam", "oats"].map(|item| assert_can_be_looked_up(&shop, item))).await;
}
