//! An axum application, tested end to end. It makes its own UUIDs and timestamps, and its tests
//! share a login. `shop.rs` and `warehouse.rs` are production code, and know nothing of cassettes.
//!
//! ```text
//! cargo test --example axum_shop             # replays tests/cassettes/axum_shop/
//! RECORD=1 cargo test --example axum_shop    # records them again
//! cargo run --example axum_shop              # serves the shop, with no cassette
//! ```

#[path = "../support/api.rs"]
mod api;
mod service;
mod shop;
#[cfg(test)]
mod tests;
mod warehouse;

use tokio::net::TcpListener;
use warehouse::Warehouse;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let service = service::start();
    let url = service.url();
    let http = reqwest::Client::builder().no_proxy().build()?;
    let session = warehouse::log_in(&http, &url, service::PASSWORD).await?;
    let router = shop::router(Warehouse { http, url, session });

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!(
        "POST {{\"item\": \"tea\"}} to http://{}/orders",
        listener.local_addr()?
    );
    Ok(axum::serve(listener, router).await?)
}
