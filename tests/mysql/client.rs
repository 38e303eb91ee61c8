//! A client that shows the bytes of its rows, and needs no password.

use std::io::{Read, Write};
use std::net::TcpStream;

use replay_runtime::mysql::Listen;
use replay_runtime::{Error, Mode};

use crate::support::tape::Tape;

/// The packets of all the rows of all the results, or an error's code and message.
pub type Answer = Result<Vec<Vec<u8>>, (u16, String)>;

/// Protocol 4.1 with plugins, a database and several results.
pub const CAPABILITIES: u32 = 0x000f_a209;

pub struct Client {
    pub stream: TcpStream,
    /// That of the latest result.
    pub status: u16,
}

pub fn write_packet(stream: &mut TcpStream, number: u8, packet: &[u8]) {
    let head = (packet.len() as u32 | u32::from(number) << 24).to_le_bytes();
    // The peer may have left, which the next read shows.
    let _ = stream.write_all(&[&head, packet].concat());
}

/// `None` if the peer has left.
pub fn read_packet(stream: &mut TcpStream) -> Option<Vec<u8>> {
    let mut head = [0; 4];
    stream.read_exact(&mut head).ok()?;
    let mut packet = vec![0; u32::from_le_bytes(head) as usize & 0xff_ffff];
    stream.read_exact(&mut packet).ok()?;
    Some(packet)
}

/// Values with their lengths in front, as in a row of text.
pub fn counted(values: &[&str]) -> Vec<u8> {
    let bytes = |value: &&str| [&[u8::try_from(value.len()).unwrap()], value.as_bytes()].concat();
    values.iter().flat_map(bytes).collect()
}

/// Gives `test` the URL of a stand-in for `upstream`, and then the broker's verdict.
pub fn run(tape: &Tape, mode: Mode, upstream: &str, test: impl FnOnce(&str)) -> Result<(), Error> {
    let broker = tape.broker(mode);
    test(
        Listen::new()
            .with_broker(broker.clone())
            .mysql(upstream)?
            .url(),
    );
    broker.finish().map(drop)
}

impl Client {
    pub fn connect(url: &str) -> Self {
        Self::log_in(url, CAPABILITIES).unwrap()
    }

    pub fn log_in(url: &str, capabilities: u32) -> Result<Self, (u16, String)> {
        let parts = Vec::from_iter(url.split(['/', '@', '?']));
        let stream = TcpStream::connect(parts[3]).unwrap();
        stream.set_nodelay(true).unwrap();
        let mut client = Self { stream, status: 0 };
        client.read()?;
        let names = format!("{}\0\0{}\0mysql_native_password\0", parts[2], parts[4]);
        let login = [
            &capabilities.to_le_bytes()[..],
            &[0, 0, 0, 1, 45],
            &[0; 23],
            names.as_bytes(),
        ];
        write_packet(&mut client.stream, 1, &login.concat());
        if client.read()?[0] == 0xfe {
            write_packet(&mut client.stream, 3, b"");
            client.read()?;
        }
        Ok(client)
    }

    pub fn query(&mut self, sql: &str) -> Answer {
        self.command(&[b"\x03", sql.as_bytes()].concat())
    }

    /// Prepares a statement, and runs it with strings.
    pub fn execute(&mut self, sql: &str, values: &[&str]) -> Answer {
        let mut packet = self.prepare(sql)?;
        if !values.is_empty() {
            packet.extend(vec![0; values.len().div_ceil(8)]);
            packet.push(1);
            packet.extend([253, 0].repeat(values.len()));
            packet.extend(counted(values));
        }
        self.command(&packet)
    }

    /// Gives the start of the command that runs it.
    pub fn prepare(&mut self, sql: &str) -> Result<Vec<u8>, (u16, String)> {
        write_packet(&mut self.stream, 0, &[b"\x16", sql.as_bytes()].concat());
        let head = self.read()?;
        for _ in [head[5], head[7]].into_iter().filter(|count| *count > 0) {
            self.read_list()?;
        }
        Ok([b"\x17", &head[1..5], &[0, 1, 0, 0, 0]].concat())
    }

    pub fn command(&mut self, packet: &[u8]) -> Answer {
        write_packet(&mut self.stream, 0, packet);
        let mut rows = Vec::new();
        loop {
            match self.read()?[..] {
                [0, _, _, low, high, ..] => self.status = u16::from_le_bytes([low, high]),
                _ => {
                    self.read_list()?;
                    rows.extend(self.read_list()?);
                }
            }
            if self.status & 8 == 0 {
                return Ok(rows);
            }
        }
    }

    fn read_list(&mut self) -> Answer {
        let mut packets = Vec::new();
        loop {
            let packet = self.read()?;
            if let [0xfe, _, _, low, high] = packet[..] {
                self.status = u16::from_le_bytes([low, high]);
                return Ok(packets);
            }
            packets.push(packet);
        }
    }

    /// A connection that has ended is the error 0.
    pub fn read(&mut self) -> Result<Vec<u8>, (u16, String)> {
        let packet = read_packet(&mut self.stream).ok_or((0, String::new()))?;
        match &packet[..] {
            [0xff, low, high, text @ ..] => Err((
                u16::from_le_bytes([*low, *high]),
                String::from_utf8_lossy(text).into(),
            )),
            _ => Ok(packet),
        }
    }
}
