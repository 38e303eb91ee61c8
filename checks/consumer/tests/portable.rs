//! Tests whose cassettes must be the same with and without the feature `unified`.
//!
//! Each request names its codings, since httpbin repeats request headers in some of its answers.

use std::collections::BTreeMap;

use check_consumer::httpbin;
use replay_runtime::http::{self, Middleware};
use replay_runtime::{call, cassette};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

/// Out of order, past 64 bits, and a float that serde_json reads exactly only with
/// `float_roundtrip`.
const AWKWARD: &str = r#"{"z":123456789012345678901234567890,"m":1.10,"a":2.638344616030823e-256}"#;

async fn exchange(client: ClientWithMiddleware) -> Result {
    let get = |path: &str| {
        client
            .get(format!("{}{path}", httpbin()))
            .header("accept-encoding", "gzip")
    };
    let post = || {
        client
            .post(format!("{}/status/201", httpbin()))
            .header("accept-encoding", "gzip")
    };

    assert_eq!(
        get("/json").send().await?.json::<Value>().await?["slideshow"]["title"],
        "Sample Slide Show"
    );
    assert_eq!(
        get("/gzip").send().await?.json::<Value>().await?["gzipped"],
        true
    );
    assert_eq!(
        post()
            .json(&json!({"z": 1, "a": {"y": 0.1, "b": [2, 1]}}))
            .send()
            .await?
            .status(),
        201
    );
    assert_eq!(
        post()
            .header("content-type", "application/json")
            .body(AWKWARD)
            .send()
            .await?
            .status(),
        201
    );
    Ok(())
}

#[cassette("middleware")]
#[tokio::test]
async fn through_middleware() -> Result {
    exchange(
        ClientBuilder::new(reqwest::Client::new())
            .with(Middleware::new())
            .build(),
    )
    .await
}

#[cassette("client")]
#[tokio::test]
async fn through_the_plain_client() -> Result {
    exchange(http::client().into()).await
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reading {
    serial: u128,
    level: f64,
    notes: BTreeMap<String, f32>,
}

#[cassette("call")]
#[test]
fn through_call() {
    let reading = Reading {
        serial: u128::MAX,
        level: 2.638344616030823e-256,
        notes: [("z".into(), 0.1)].into(),
    };
    assert_eq!(
        call("read", &json!({"z": 1, "a": 0.5}), || reading.clone()),
        reading
    );
    assert_eq!(
        call("describe", &reading, || json!({"z": 1, "a": 0.5})),
        json!({"a": 0.5, "z": 1})
    );
}
