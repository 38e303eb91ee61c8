//! Stands in for the real score board: one command a connection, answered in lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

/// Serves until the process ends.
pub fn start() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
    let address = listener.local_addr().expect("a bound socket");
    let mut totals = BTreeMap::new();
    std::thread::spawn(move || {
        listener
            .incoming()
            .try_for_each(|stream| answer(&stream?, &mut totals))
    });
    address
}

fn answer(mut stream: &TcpStream, totals: &mut BTreeMap<String, u32>) -> io::Result<()> {
    let mut command = String::new();
    BufReader::new(stream).read_line(&mut command)?;
    match command.split_whitespace().collect::<Vec<&str>>()[..] {
        ["ADD", team, points] => {
            let total = totals.entry(team.into()).or_default();
            *total += points.parse::<u32>().map_err(io::Error::other)?;
            writeln!(stream, "{total}")
        }
        ["RANK", "all"] => {
            let mut teams: Vec<(&String, &u32)> = totals.iter().collect();
            teams.sort_by_key(|(_, total)| Reverse(**total));
            teams
                .iter()
                .try_for_each(|(team, total)| writeln!(stream, "{team} {total}"))
        }
        _ => writeln!(stream, "ERROR unknown command"),
    }
}
