//! The whole cycle in one run: record from a small API, stop it, replay, and read the report of a
//! changed call.
//!
//! ```text
//! cargo run --example quickstart
//! ```
//!
//! In a test, `#[cassette]` builds and finishes the broker for you; see `examples/http_client`.

#[path = "support/api.rs"]
mod api;

use std::error::Error;
use std::path::Path;

use replay_runtime::{Broker, FileStore, Mode};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("forecast.json");
    let api = api::Api::start(|_| api::json(200, &json!({ "city": "Oslo", "celsius": [4, 6, 3] })));
    let url = api.url();

    println!("1. Record from the API at {url}\n");
    let recorded = with_cassette(&file, Mode::Record, || forecast(&url, "my-real-api-key", 3))?;
    println!("The API answered {recorded}\nThe cassette holds the call, but not the key:\n");
    println!("{}", std::fs::read_to_string(&file)?);

    println!("2. Stop the API, and replay without the key\n");
    drop(api);
    let replayed = with_cassette(&file, Mode::Replay, || forecast(&url, "no-key", 3))?;
    println!("The cassette answered {replayed}\n");
    assert_eq!(replayed, recorded);

    println!("3. Change the code to ask for 7 days, which was never recorded\n");
    let report = with_cassette(&file, Mode::Replay, || forecast(&url, "no-key", 7))
        .expect_err("a changed call fails");
    println!("{report}");
    Ok(())
}

/// The code under test. Only the way it gets its `reqwest` client is special.
fn forecast(url: &str, key: &str, days: u32) -> reqwest::Result<Value> {
    let client = replay_runtime::http::blocking::client();
    let request = client.post(format!("{url}/forecast")).bearer_auth(key);
    request
        .json(&json!({ "city": "Oslo", "days": days }))
        .send()?
        .error_for_status()?
        .json()
}

/// What `#[cassette]` does around a test.
fn with_cassette(
    file: &Path,
    mode: Mode,
    test: impl FnOnce() -> reqwest::Result<Value>,
) -> Result<Value> {
    let broker = Broker::builder(FileStore::new(file))
        .mode(mode)
        .label("quickstart")
        .build()?;
    let _entered = broker.enter();
    let result = test();
    // Finishing saves a recording, which a failed test must not do. In replay it reports what went
    // wrong.
    if result.is_ok() || mode == Mode::Replay {
        broker.finish()?;
    }
    Ok(result?)
}

#[test]
fn the_cycle_runs_to_its_end() -> Result<()> {
    main()
}
