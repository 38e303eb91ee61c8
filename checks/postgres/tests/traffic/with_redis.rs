//! Runs a row's `setup` in an empty Redis, and records its `calls`.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use replay_runtime::Mode;
use replay_runtime::redis::Listen;
use serde_json::{Value, json};

use crate::support::tape::Tape;
use crate::support::traffic::{Recording, items, text};

/// A server of the test's own, since each row empties it.
struct Redis {
    process: Child,
    url: String,
}

impl Redis {
    fn start() -> Self {
        let free = TcpListener::bind("127.0.0.1:0").and_then(|own| own.local_addr());
        let port = free.unwrap().port().to_string();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--port", &port, "--save", ""]);
        let mut redis = Self {
            process: command.stdout(Stdio::piped()).spawn().unwrap(),
            url: format!("redis://127.0.0.1:{port}"),
        };
        let mut log = BufReader::new(redis.process.stdout.as_mut().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("Ready to accept")));
        redis
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn recorder() -> impl FnMut(&Value) -> Recording {
    let redis = Redis::start();
    move |row| {
        run(&redis.url, &json!([["FLUSHDB"]]));
        run(&redis.url, &row["setup"]);

        let tape = Tape::new();
        let broker = tape.broker(Mode::Record);
        let listen = Listen::new().with_broker(broker.clone());
        let server = listen.redis(&redis.url).unwrap();
        run(server.url(), &row["calls"]);
        Recording {
            tape,
            verdict: broker.finish(),
            joined: String::new(),
        }
    }
}

fn run(url: &str, commands: &Value) {
    let mut connection = redis::Client::open(url).unwrap().get_connection().unwrap();
    for words in items(commands) {
        let mut command = redis::Cmd::new();
        command.arg(Vec::from_iter(items(words).iter().map(text)));
        if let Err(error) = command.query::<redis::Value>(&mut connection) {
            // One row has a wrong login, and one has an unknown script.
            let is_meant = matches!(error.code(), Some("WRONGPASS" | "NOSCRIPT"));
            assert!(is_meant, "{words}: {error}");
        }
    }
}
