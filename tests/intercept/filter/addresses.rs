//! No spelling of its address gets a datagram past the filter. The program `send.c` sends them.

use std::net::UdpSocket;
use std::process::Command;
use std::time::Duration;

use crate::child::Expect;
use crate::package::{Package, REPLAY};

/// The kind of socket, and the address's family, length and IP. Linux delivers each of these.
const DELIVERED: [(&str, &str); 9] = [
    ("udp4", "unspec 16 127.0.0.1"),
    ("udp4", "unspec 17 127.0.0.1"),
    ("udp4", "unspec 128 127.0.0.1"),
    ("udp4", "true 16 127.0.0.1"),
    ("udp4", "true 101 127.0.0.1"),
    ("udp6", "true 16 127.0.0.1"),
    ("udp6", "true 24 ::ffff:127.0.0.1"),
    ("udp6", "true 28 ::ffff:127.0.0.1"),
    ("udp6", "true 128 ::ffff:127.0.0.1"),
];

/// Linux refuses each of these, on a socket that is not connected.
const REFUSED: [(&str, &str); 5] = [
    ("udp4", "unspec 1 127.0.0.1"),
    ("udp4", "unspec 2 127.0.0.1"),
    ("udp4", "unspec 15 127.0.0.1"),
    ("udp6", "unspec 16 127.0.0.1"),
    ("udp6", "unspec 28 ::ffff:127.0.0.1"),
];

/// A package that holds the program, and a service for it to send to.
struct Rig {
    package: Package,
    service: UdpSocket,
}

impl Rig {
    fn new() -> Self {
        let package = Package::new();
        package.write("send.c", include_str!("send.c"));
        let mut compiler = Command::new("cc");
        compiler
            .args(["-o", "send", "send.c"])
            .current_dir(&package.0);
        assert!(compiler.status().unwrap().success());
        let service = UdpSocket::bind("127.0.0.1:0").unwrap();
        Self { package, service }
    }

    fn sending(&self, socket: &str, call: &str, address: &str) -> Command {
        let port = self.service.local_addr().unwrap().port();
        let step = format!("run ./send {socket} {call} {address} {port}");
        self.package.script(REPLAY, &step)
    }

    fn assert_one_arrives(&self) {
        self.service
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        assert_eq!(self.service.recv(&mut [0; 16]).unwrap(), 8);
    }

    fn assert_none_arrived(&self) {
        self.service.set_nonblocking(true).unwrap();
        assert!(self.service.recv(&mut [0; 16]).is_err());
    }
}

pub fn a_datagram_is_blocked_however_it_is_addressed(call: &str) {
    let rig = Rig::new();
    let service = rig.service.local_addr().unwrap();
    rig.package.set("intercept = false");
    for (socket, address) in DELIVERED {
        rig.sending(socket, call, address)
            .passes()
            .says("gave sent");
        rig.assert_one_arrives();
    }
    rig.package.set("intercept = true");
    for (socket, address) in DELIVERED {
        let log = rig.sending(socket, call, address).fails();
        log.says(&format!("blocked: {service}\n"))
            .says("gave not sent");
    }
    for (socket, address) in REFUSED {
        rig.sending(socket, call, address)
            .passes()
            .says("gave not sent");
    }
    rig.assert_none_arrived();
}

pub fn pass_through_takes_any_spelling_of_its_address() {
    let rig = Rig::new();
    rig.package
        .set("intercept = true\npass_through = ['127.0.0.1']");
    for (socket, address) in DELIVERED {
        rig.sending(socket, "sendto", address)
            .passes()
            .says("gave sent");
        rig.assert_one_arrives();
    }
}

pub fn connecting_to_an_unspecified_address_only_disconnects() {
    let rig = Rig::new();
    for (socket, address) in DELIVERED.into_iter().chain(REFUSED) {
        let mut run = rig.sending(socket, "connect", address);
        match address.starts_with("unspec") {
            true => run.passes().says("gave not sent"),
            false => run.fails().says("blocked: 127.0.0.1:"),
        };
    }
    rig.assert_none_arrived();
}
