//! What can't be recorded sends nothing and fails the test, although its error is swallowed.

use std::io::{Read, Write};
use std::net::{TcpListener, UdpSocket};

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY};
use crate::support::authority::Authority;
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

pub fn a_connection_is_blocked_in_every_mode(step: &str, explanation: &str) {
    let package = Package::new();
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = service.local_addr().unwrap();
    for mode in [RECORD, REPLAY, "auto", "verify"] {
        let log = package.script(mode, &format!("{step}{address}")).fails();
        log.says(&format!("blocked: {address}\n"))
            .says(explanation)
            .says(&format!("pass_through = [\"{address}\"]"));
    }
    service.set_nonblocking(true).unwrap();
    let live_connections = service.incoming().map_while(Result::ok);
    let sent = live_connections.map(|mut own| own.read(&mut [0; 16]).unwrap());
    assert_eq!(Vec::from_iter(sent), [0; 3]);
}

pub fn a_client_that_does_not_trust_us_is_told_what_to_do() {
    let (package, authority) = (Package::new(), Authority::new());
    package.write("roots.pem", &authority.pem());
    let service = Upstream::https(authority.certify("127.0.0.1"), |_| Reply::nothing());
    for mode in [RECORD, REPLAY, "auto", "verify"] {
        let steps = format!("distrust https://{}", service.address());
        let log = package.script(mode, &steps).fails();
        log.says("does not trust").says("cargo cassette trust");
    }
    assert!(service.seen().is_empty());
}

pub fn a_client_that_waits_for_a_greeting_is_not_left_hanging() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let steps = format!("greeting {}", service.local_addr().unwrap());
    let _greeter = std::thread::spawn(move || {
        let (mut client, _) = service.accept().unwrap();
        client.write_all(b"SSH-2.0-OpenSSH\r\n").unwrap();
        (service, client)
    });
    for mode in [RECORD, REPLAY] {
        let log = Package::new().script(mode, &steps).fails();
        log.says("the server speaks first");
    }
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
