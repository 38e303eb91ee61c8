//! What can't be recorded reaches nobody and fails the test, although its error is swallowed.

use std::net::UdpSocket;

use rstest::rstest;

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY, lacks_filter};
use crate::support::upstream::Upstream;

#[rstest]
#[case("ping ", "speaks a protocol that can't be recorded")]
#[case::and_the_test_ends_at_once("write ", "speaks a protocol that can't be recorded")]
#[case("child ping ", "speaks a protocol that can't be recorded")]
#[case("distrust https://", "rustls-tls-native-roots")]
fn a_connection_is_blocked_in_every_mode(#[case] step: &str, #[case] explanation: &str) {
    if lacks_filter() {
        return;
    }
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

#[test]
fn a_client_that_waits_for_a_greeting_is_not_left_hanging() {
    if lacks_filter() {
        return;
    }
    let service = Upstream::counter();
    let steps = format!("greeting {}", service.address());
    let log = Package::new().script(RECORD, &steps).fails();
    log.says("the server speaks first");
    assert_eq!(service.connections(), 0);
}

#[rstest]
fn a_datagram_is_blocked_in_every_mode(#[values("udp", "connected-udp", "child udp")] step: &str) {
    if lacks_filter() {
        return;
    }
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

#[test]
fn connecting_a_udp_socket_only_to_learn_a_route_is_no_fault() {
    let log = Package::new().script(REPLAY, "route 127.0.0.1:9").passes();
    log.says("route gave 127.0.0.1.");
}
