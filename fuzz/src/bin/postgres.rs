//! No bytes from a Postgres client, or from the real server, make a session panic or hang.

#![no_main]

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use replay_runtime::postgres::Listen;
use replay_runtime::{Broker, MemoryStore, Mode};

const CASSETTE: &[u8] = include_bytes!("../../../tests/cassettes/postgres/pipeline.json");
const STARTUP: &[u8] = b"\0\0\0\x12\0\x03\0\0user\0app\0\0";
const WELCOME: &[u8] = b"R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I";

/// A simple query, a prepared statement with a binary result, and the end.
const SCRIPT: &[u8] = b"Q\0\0\0\x06x\0\
    P\0\0\0\x09\0y\0\0\0B\0\0\0\x0e\0\0\0\0\0\0\0\x01\0\x01E\0\0\0\x09\0\0\0\0\0S\0\0\0\x04\
    X\0\0\0\x04";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, bytes)) = input.split_first() else {
        return;
    };
    // A connection that is reset is no fault.
    let _ = match choice % 4 {
        0 => from_client(bytes),
        1 => from_client(&[STARTUP, &framed(bytes)].concat()),
        2 => from_server(bytes),
        _ => from_server(&[WELCOME, &framed(bytes)].concat()),
    };
});

/// Makes a message of each line, with its first byte as the tag. True lengths are hard to guess.
fn framed(bytes: &[u8]) -> Vec<u8> {
    let mut messages = Vec::new();
    for line in bytes.split(|byte| *byte == b'\n') {
        if let Some((tag, body)) = line.split_first() {
            messages.push(*tag);
            messages.extend((body.len() as u32 + 4).to_be_bytes());
            messages.extend(body);
        }
    }
    messages
}

fn from_client(bytes: &[u8]) -> io::Result<()> {
    let builder = Broker::builder(MemoryStore::from_bytes(CASSETTE.to_vec()));
    let broker = builder.mode(Mode::Replay).build().unwrap();
    send_all(connect(&broker, "")?, bytes)
}

fn from_server(bytes: &[u8]) -> io::Result<()> {
    let upstream = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("postgres://app@{}?sslmode=disable", upstream.local_addr()?);
    let builder = Broker::builder(MemoryStore::new());
    let broker = builder.mode(Mode::Record).build().unwrap();
    let mut client = connect(&broker, &url)?;
    client.write_all(&[STARTUP, SCRIPT].concat())?;
    thread::scope(|scope| {
        scope.spawn(|| send_all(upstream.accept()?.0, bytes));
        let _ = io::copy(&mut client, &mut io::sink());
        // A refusal is as good an end as a cassette.
        let _ = broker.finish();
    });
    Ok(())
}

fn connect(broker: &Broker, upstream_url: &str) -> io::Result<TcpStream> {
    let listen = Listen::new().with_broker(broker.clone());
    let server = listen.on_exchange(|_| {}).postgres(upstream_url).unwrap();
    TcpStream::connect(server.url().split(['@', '/']).nth(3).unwrap())
}

/// Sends `bytes`, and reads until the peer has left.
fn send_all(mut stream: TcpStream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.shutdown(Shutdown::Write)?;
    io::copy(&mut stream, &mut io::sink()).map(drop)
}
