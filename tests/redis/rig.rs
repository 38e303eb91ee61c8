//! One run through a `redis::Server`, and a client for it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use redis::{Connection, Value};
use replay_runtime::redis::Listen;
use replay_runtime::{Error, ErrorKind, Mode, Outcome};

use crate::fake::Fake;
use crate::support::tape::Tape;

/// `calls` gets the server's URL.
pub fn run<T>(
    tape: &Tape,
    mode: Mode,
    upstream_url: &str,
    calls: impl FnOnce(&str) -> T,
) -> (T, Result<Outcome, Error>) {
    let broker = tape.broker(mode);
    let server = Listen::new()
        .with_broker(broker.clone())
        .redis(upstream_url);
    let seen = calls(server.unwrap().url());
    (seen, broker.finish())
}

#[track_caller]
pub fn record<T>(tape: &Tape, fake: &Fake, calls: impl FnOnce(&str) -> T) -> T {
    passed(run(tape, Mode::Record, &fake.url(), calls))
}

#[track_caller]
pub fn replay<T>(tape: &Tape, calls: impl FnOnce(&str) -> T) -> T {
    passed(run(tape, Mode::Replay, "", calls))
}

/// Gives the report of a replay that must miss.
#[track_caller]
pub fn miss<T>(tape: &Tape, calls: impl FnOnce(&str) -> T) -> String {
    failed(ErrorKind::Miss, run(tape, Mode::Replay, "", calls)).1
}

#[track_caller]
pub fn passed<T>((seen, verdict): (T, Result<Outcome, Error>)) -> T {
    if let Err(error) = verdict {
        panic!("{error}");
    }
    seen
}

/// Gives what the calls saw, and the report.
#[track_caller]
pub fn failed<T>(kind: ErrorKind, (seen, verdict): (T, Result<Outcome, Error>)) -> (T, String) {
    let error = verdict.expect_err("the run passed");
    assert_eq!(error.kind(), kind, "{error}");
    (seen, error.to_string())
}

pub fn connect(url: &str) -> Connection {
    redis::Client::open(url).unwrap().get_connection().unwrap()
}

/// Sends commands such as `SET a 1; GET a` on one connection, and gives the last reply as text.
pub fn sending(commands: &str) -> impl Fn(&str) -> String + use<> {
    let commands = commands.to_owned();
    move |url| {
        let mut connection = connect(url);
        let replies = commands.split("; ").map(|line| send(&mut connection, line));
        replies.collect::<Vec<_>>().pop().unwrap()
    }
}

pub fn send(connection: &mut Connection, line: &str) -> String {
    let mut command = redis::Cmd::new();
    for word in line.split(' ') {
        command.arg(word);
    }
    match command.query(connection) {
        Ok(Value::BulkString(bytes)) => String::from_utf8(bytes).unwrap(),
        Ok(other) => format!("{other:?}"),
        Err(error) => format!("error: {error}"),
    }
}

pub fn socket(url: &str) -> TcpStream {
    let address = url.trim_start_matches("redis://").split(['/', '?']).next();
    TcpStream::connect(address.unwrap()).unwrap()
}

/// Writes these bytes, and gives all that comes back.
pub fn writing(bytes: impl AsRef<[u8]>) -> impl Fn(&str) -> String {
    move |url| {
        let mut socket = socket(url);
        socket.write_all(bytes.as_ref()).unwrap();
        // The server may have closed already.
        let _ = socket.shutdown(Shutdown::Write);
        let mut replies = String::new();
        socket.read_to_string(&mut replies).unwrap();
        replies
    }
}
