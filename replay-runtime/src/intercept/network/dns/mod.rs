//! As much of DNS (RFC 1035) as a stub needs.

mod packet;
mod records;

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, UdpSocket};

use replay_seccomp::LookupError;

pub(super) use self::packet::Query;
pub(super) use self::records::{Answer, RecordType, address, from_text, to_text};
use super::addresses::resolve;
use crate::host::durations::NAME_SERVER;
use crate::intercept::endpoint::Endpoint;

pub(in crate::intercept) const PORT: u16 = 53;

/// The size of a datagram without extensions. A resolver asks over TCP for a longer reply.
pub(in crate::intercept) const LONGEST_DATAGRAM: usize = 512;

/// Asks the real name server.
pub(super) fn ask(server: &Endpoint, query: &Query<'_>) -> Answer {
    let exchange = || -> io::Result<Vec<u8>> {
        let server = match server.ip() {
            Some(ip) => SocketAddr::new(ip, server.port),
            None => resolve(server)?,
        };
        let packet = query.to_packet();
        match by_udp(server, &packet)? {
            reply if packet::is_cut(&reply) => by_tcp(server, &packet),
            reply => Ok(reply),
        }
    };
    let answer = exchange().ok().and_then(|reply| query.read_reply(&reply));
    answer.unwrap_or(Err(LookupError::Failed))
}

fn by_udp(server: SocketAddr, packet: &[u8]) -> io::Result<Vec<u8>> {
    let socket = match server {
        SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?,
        SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))?,
    };
    socket.connect(server)?;
    socket.set_read_timeout(Some(NAME_SERVER))?;
    socket.send(packet)?;
    let mut reply = vec![0; u16::MAX.into()];
    let length = socket.recv(&mut reply)?;
    reply.truncate(length);
    Ok(reply)
}

fn by_tcp(server: SocketAddr, packet: &[u8]) -> io::Result<Vec<u8>> {
    let mut stream = TcpStream::connect_timeout(&server, NAME_SERVER)?;
    stream.set_read_timeout(Some(NAME_SERVER))?;
    stream.write_all(&[&(packet.len() as u16).to_be_bytes(), packet].concat())?;
    let mut length = [0; 2];
    stream.read_exact(&mut length)?;
    let mut reply = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut reply)?;
    Ok(reply)
}
