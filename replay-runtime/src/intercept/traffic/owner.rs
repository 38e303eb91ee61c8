//! Who listens on a loopback port, on any system. The filter has a quicker and surer way.

use std::net::TcpStream;

use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::Owner;
use crate::intercept::tree;

/// This looks through every process, so it blocks for some milliseconds.
pub(super) fn find(endpoint: &Endpoint) -> Owner {
    let sockets = listeners::get_all().unwrap_or_default();
    let processes: Vec<u32> = sockets
        .iter()
        .filter(|found| found.state == listeners::SocketState::Listen)
        .filter(|found| found.socket.port() == endpoint.port)
        .map(|found| found.process.pid)
        .collect();
    if processes.iter().copied().any(tree::contains) {
        return Owner::Test;
    }
    // Another user's sockets are not listed.
    if !processes.is_empty() || TcpStream::connect((&*endpoint.host, endpoint.port)).is_ok() {
        return Owner::Outsider;
    }
    Owner::Nobody
}
