//! Recordings of what a client found on its way, which are never made again. No server is running.

use std::fs;

use crate::child::Expect;
use crate::package::{Package, REPLAY};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/format3/network");

fn holding(name: &str) -> Package {
    let package = Package::new();
    let cassette = fs::read_to_string(format!("{FOLDER}/{name}.json")).unwrap();
    package.write("tests/cassettes/script.json", &cassette);
    package
}

/// Each step comes with how its line ends.
fn replays(name: &str, steps: &[(&str, &str)]) {
    let script = Vec::from_iter(steps.iter().map(|(step, _)| *step)).join(", ");
    let log = holding(name).script(REPLAY, &script).passes().0;
    let is_outcome = |line: &&str| line.contains(" gave ") || line.contains(" failed: ");
    let lines = Vec::from_iter(log.lines().filter(is_outcome));
    assert_eq!(lines.len(), steps.len(), "{log}");
    for (line, (step, ending)) in lines.iter().zip(steps) {
        assert!(line.ends_with(ending), "{step}: {line}");
    }
}

pub fn handshakes_fail_as_they_did() {
    let steps = [
        ("see https://localhost:4001/", "NotValidYetContext"),
        ("see https://localhost:4002/", "NotValidForNameContext"),
        ("see https://127.0.0.1:4003/", "NotValidForNameContext"),
        ("see https://localhost:4004/", "(InvalidContentType)"),
        ("see https://localhost:4005/", "(ProtocolVersion)"),
        ("hurry https://localhost:4006/", "timeout"),
        ("see https://localhost:4007/", "failed: request"),
    ];
    replays("handshakes", &steps);
}

pub fn names_have_the_records_that_they_had() {
    let steps = [
        ("lookup gone.invalid", "no record"),
        ("lookup bare.invalid", "no record"),
        // The step shows the last four bytes of `db.shop.invalid.` as an address.
        ("lookup _db._tcp.shop.invalid", "gave 108.105.100.0."),
    ];
    replays("names", &steps);
}

#[cfg(unix)]
pub fn a_client_needs_the_tls_that_it_had() {
    replays("encrypted", &[("secure-redis 127.0.0.1:4008", "gave $.")]);
    let package = holding("encrypted");
    let log = package
        .script(REPLAY, "redis redis://127.0.0.1:4008")
        .fails();
    log.says("with TLS while recording");
}
