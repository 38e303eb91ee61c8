//! Protocols other than HTTP are known by their first bytes.

use std::net::TcpListener;
use std::thread;

use tokio_tungstenite::tungstenite;

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY};

pub fn a_websocket_is_recorded() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let steps = format!("websocket ws://{}/chat", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        let greeting = socket.read().unwrap();
        socket.send(format!("{greeting} to you").into()).unwrap();
        while socket.read().is_ok() {}
    });
    let package = Package::new();
    for mode in [RECORD, REPLAY] {
        let log = package.script(mode, &steps).passes();
        log.says("websocket gave hello to you.");
    }
}
