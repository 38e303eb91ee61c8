//! A resolver that checks who has answered, as musl's, c-ares and hickory do.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use super::steps::Outcome;

/// Nothing listens there, unless a name server listens on every address.
const SERVER: &str = "127.53.53.53:53";

/// Looks up `NAME`, or the SRV records of one that starts with an underscore.
pub fn look_up(name: &str) -> Outcome {
    let server: SocketAddr = SERVER.parse()?;
    let canary = UdpSocket::bind("127.0.0.1:0")?;
    canary.connect(server)?;
    assert_ne!(canary.peer_addr()?, server, "DNS is not intercepted");

    let mut query = vec![0, 7, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in name.split('.') {
        query.push(label.len().try_into()?);
        query.extend(label.as_bytes());
    }
    let record_type = if name.starts_with('_') { 33 } else { 1 };
    query.extend([0, 0, record_type, 0, 1]);

    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.send_to(&query, server)?;
    let mut reply = [0; 512];
    let (length, source) = socket.recv_from(&mut reply)?;
    assert_eq!(source, server);
    let address: &[u8; 4] = reply[query.len()..length].last_chunk().ok_or("no record")?;
    Ok(Ipv4Addr::from(*address).to_string())
}
