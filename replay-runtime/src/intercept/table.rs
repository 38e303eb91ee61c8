//! The kernel's tables of sockets, in `/proc/net`. Reading TCP's takes milliseconds.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

use super::network::covers;

/// TCP's `LISTEN`, in the column `st`.
const LISTENING: &str = "0A";

/// The inodes of the TCP sockets that would accept a connection to `address`.
pub(super) fn listeners_at(address: SocketAddr) -> Vec<u64> {
    // The listeners come first.
    let listeners = |table| rows(table).take_while(|row| row.is_listening);
    inodes_at(address, listeners("tcp").chain(listeners("tcp6")))
}

/// The inodes of the UDP sockets that would get a datagram for `address`.
pub(super) fn receivers_at(address: SocketAddr) -> Vec<u64> {
    inodes_at(address, rows("udp").chain(rows("udp6")))
}

/// The processes that have one of these sockets open.
pub(super) fn holders(inodes: &[u64]) -> impl Iterator<Item = u32> {
    let links = Vec::from_iter(inodes.iter().map(|inode| format!("socket:[{inode}]")));
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok());
    processes.filter(move |process: &u32| {
        let files = fs::read_dir(format!("/proc/{process}/fd"))
            .into_iter()
            .flatten()
            .flatten();
        let mut targets = files.filter_map(|file| fs::read_link(file.path()).ok());
        targets.any(|target| links.iter().any(|link| target.as_os_str() == &link[..]))
    })
}

/// One socket.
#[derive(Debug, PartialEq)]
struct Row {
    bound: SocketAddr,
    is_listening: bool,
    inode: u64,
}

fn inodes_at(address: SocketAddr, rows: impl Iterator<Item = Row>) -> Vec<u64> {
    let matching = rows.filter(|row| covers(row.bound, address));
    matching.map(|row| row.inode).collect()
}

/// A system without IPv6 has no tables for it.
fn rows(table: &str) -> impl Iterator<Item = Row> + use<> {
    let file = File::open(format!("/proc/net/{table}")).into_iter();
    let lines = file.flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    lines.filter_map(|line| parse_row(&line))
}

fn parse_row(line: &str) -> Option<Row> {
    let columns: Vec<&str> = line.split_whitespace().collect();
    let [_, local, _, state, _, _, _, _, _, inode, ..] = columns[..] else {
        return None;
    };
    let (ip, port) = local.split_once(':')?;
    // The address is printed as 32-bit words in the machine's own byte order.
    let mut octets = hex::decode(ip).ok()?;
    octets.chunks_mut(4).for_each(<[u8]>::reverse);
    let ip = match <[u8; 4]>::try_from(&octets[..]) {
        Ok(octets) => IpAddr::from(octets),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(octets).ok()?),
    };
    Some(Row {
        bound: SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?),
        is_listening: state == LISTENING,
        inode: inode.parse().ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::parse_row;

    #[test]
    fn a_row_gives_its_address_in_either_family() {
        let bound = |local| {
            let line = format!("0: {local} 0:0 0A 0:0 00:0 0 1000 0 4711 1 0");
            parse_row(&line).unwrap().bound.to_string()
        };
        assert_eq!(bound("0100007F:1F90"), "127.0.0.1:8080");
        assert_eq!(bound("00000000000000000000000001000000:0050"), "[::1]:80");
        assert_eq!(parse_row("sl local_address rem_address st"), None);
    }
}
