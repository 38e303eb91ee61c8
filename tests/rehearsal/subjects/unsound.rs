//! Tests that pass when they are recorded, and could not replay.

use std::path::Path;

use replay_runtime::{call, cassette};
use serde_json::json;

use super::{bug, token};

/// Whether the test has run before in this package.
fn is_repeated() -> bool {
    let is_repeated = Path::new("marker").exists();
    std::fs::write("marker", "").unwrap();
    is_repeated && bug("leftover")
}

#[cassette]
#[test]
#[ignore]
fn branch() {
    call(if is_repeated() { "tails" } else { "heads" }, &(), || ());
}

#[cassette]
#[test]
#[ignore]
fn flag() {
    call("set", &json!({"on": is_repeated()}), || ());
}

#[cassette]
#[test]
#[ignore]
fn sentence() {
    let more = if is_repeated() { " Be brief." } else { "" };
    call("complete", &format!("Sum it up.{more}"), || ());
}

#[cassette]
#[test]
#[ignore]
fn twice() {
    call("ping", &(), || ());
    assert!(!is_repeated(), "the marker is there already");
}

#[cassette]
#[test]
#[ignore]
fn replaced() {
    let issued = format!("tk{}", token(30));
    let answer = call("log_in", &(), || json!({"access_token": issued}));
    assert!(answer["access_token"].as_str().unwrap().starts_with("tk"));
}

#[cassette(rehearse = false)]
#[test]
#[ignore]
fn unrehearsed() {
    call("put", &json!({"code": token(20)}), || ());
}
