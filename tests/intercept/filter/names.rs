//! The DNS stub.

use serde_json::json;

use crate::child::Expect;
use crate::package::{Package, REPLAY};

pub fn each_name_gets_one_loopback_address() {
    let steps = "lookup a.invalid, lookup b.invalid, child lookup A.invalid";
    let log = Package::new().script(REPLAY, steps).passes();
    log.says("lookup gave 127.64.0.1.\nlookup gave 127.64.0.2.\nchild gave 127.64.0.1.");
}

pub fn a_call_to_a_names_address_is_a_call_to_that_name() {
    let package = Package::new();
    let entry = json!({
        "request": {"protocol": "http", "action": "GET", "target": "http://api.test/raw"},
        "response": {"status": 200, "chunks": [{"text": "by name"}]},
    });
    let cassette = json!({"format": 1, "entries": [entry]});
    package.write("tests/cassettes/script.json", &cassette.to_string());

    package
        .script(REPLAY, "named api.test")
        .passes()
        .says("by name");
    let log = package.script(REPLAY, "named other.test").fails();
    log.says("http://other.test/raw");
}

pub fn a_query_for_other_records_must_have_been_recorded() {
    let log = Package::new()
        .script(REPLAY, "lookup _db._tcp.invalid")
        .fails();
    log.says("asked for the SRV records of _db._tcp.invalid");
}

pub fn a_name_that_did_not_exist_does_not_in_replay() {
    let package = Package::new();
    let entry = json!({
        "request": {"protocol": "network", "action": "look up", "target": "gone.invalid"},
        "response": {"chunks": [{"text": "no such name"}]},
        "use": "repeatable",
    });
    let cassette = json!({"format": 3, "entries": [entry]});
    package.write("tests/cassettes/script.json", &cassette.to_string());
    let log = package
        .script(REPLAY, "lookup gone.invalid, lookup there.invalid")
        .passes();
    log.says("lookup failed: no record\nlookup gave 127.64.0.1.");
}
