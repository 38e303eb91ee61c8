//! What `replay-bench rehearsal` times: `CALLS` calls that store and fetch made-up values.

use std::hash::{BuildHasher, RandomState};

use replay_runtime::{call, cassette};
use serde_json::json;

fn store_and_fetch() {
    let calls: usize = std::env::var("CALLS").unwrap().parse().unwrap();
    let is_random = std::env::var_os("MADE_UP").is_some();
    let random = RandomState::new();
    for number in 0..calls / 2 {
        let id = if is_random {
            random.hash_one(number)
        } else {
            number as u64
        };
        let item = json!({"id": format!("{id:016x}"), "name": "tea", "count": number});
        call("put", &item, || ());
        assert_eq!(call("get", &item["id"], || item.clone()), item);
    }
}

#[cassette(intercept = false)]
#[test]
#[ignore = "the benchmark runs it"]
fn rehearsed() {
    store_and_fetch();
}

#[cassette(rehearse = false, intercept = false)]
#[test]
#[ignore = "the benchmark runs it"]
fn unrehearsed() {
    store_and_fetch();
}
