//! The runtime's JSON scanner accepts what serde_json accepts, and keeps its meaning.

#![no_main]

use replay_runtime::{Cassette, ErrorKind};
use serde::de::IgnoredAny;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let request = r#"{"protocol":"a","action":"b","target":"c"}"#;
    let file = format!(
        r#"{{"format":1,"entries":[{{"request":{request},"response":{{"chunks":[{{"json":{text}}}]}}}}]}}"#
    );
    let is_valid = is_json(text);
    let is_file_valid = is_json(&file);
    match Cassette::from_bytes(file) {
        Ok(cassette) if is_valid => {
            let body = cassette.entries()[0].response().body();
            assert_eq!(
                serde_json::from_slice::<Value>(&body).ok(),
                serde_json::from_str::<Value>(text).ok()
            );
        }
        Ok(_) => assert!(is_file_valid),
        Err(error) => assert!(!is_valid || error.kind() == ErrorKind::Limit, "{error}"),
    }
});

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
