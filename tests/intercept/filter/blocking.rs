//! What can't be recorded reaches nobody and fails the test, although its error is swallowed.

use std::net::UdpSocket;

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY};
use crate::support::upstream::Upstream;

pub fn a_connection_is_blocked_in_every_mode(step: &str, explanation: &str) {
    let package = Package::new();
    let service = Upstream::counter();
    let address = service.address();
    for mode in [RECORD, REPLAY, "auto", "verify"] {
        let log = package.script(mode, &format!("{step}{address}")).fails();
        log.says(&format!("blocked: {address}\n"))
            .says(explanation)
            .says(&format!("pass_through = [\"{address}\"]"));
    }
    assert_eq!(service.connections(), 0);
}

pub fn a_client_that_waits_for_a_greeting_is_not_left_hanging() {
    let service = Upstream::counter();
    let steps = format!("greeting {}", service.address());
    let log = Package::new().script(RECORD, &steps).fails();
    log.says("the server speaks first");
    assert_eq!(service.connections(), 0);
}

pub fn a_datagram_is_blocked_in_every_mode(step: &str) {
    let package = Package::new();
    let service = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = service.local_addr().unwrap();
    for mode in [RECORD, REPLAY] {
        let log = package.script(mode, &format!("{step} {address}")).fails();
        log.says(&format!("blocked: {address}\n")).says("UDP");
    }
    service.set_nonblocking(true).unwrap();
    assert!(service.recv(&mut [0; 16]).is_err());
}

pub fn connecting_a_udp_socket_only_to_learn_a_route_is_no_fault() {
    let log = Package::new().script(REPLAY, "route 127.0.0.1:9").passes();
    log.says("route gave 127.0.0.1.");
}
