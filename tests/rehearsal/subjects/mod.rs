//! The tests that are rehearsed. None has a setting unless that is its point. `BUG` plants a bug.

mod clock;
mod made_up;
mod programs;
mod secrets;
mod unordered;
mod unsound;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use replay_runtime::call;
use serde_json::Value;

fn bug(name: &str) -> bool {
    std::env::var("BUG").is_ok_and(|own| own == name)
}

fn token(length: usize) -> String {
    (0..length).map(|_| fastrand::alphanumeric()).collect()
}

fn hex(length: usize) -> String {
    (0..length).map(|_| fastrand::digit(16)).collect()
}

fn uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}

fn now() -> std::time::Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap()
}

/// A service that stores documents. Only a live call gets to it.
static STORE: Mutex<BTreeMap<String, Value>> = Mutex::new(BTreeMap::new());

fn put(key: &str, document: Value) {
    let arguments = serde_json::json!({"key": key, "document": document});
    call("put", &arguments, || {
        STORE.lock().unwrap().insert(key.into(), document.clone());
    })
}

fn get(key: &str) -> Value {
    call("get", &key, || {
        STORE.lock().unwrap().get(key).cloned().unwrap_or_default()
    })
}
