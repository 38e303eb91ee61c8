//! A package whose tests are some of the subjects, and the service that they call.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use serde_json::json;

use crate::support::{Project, Ran};

pub(super) const KEY: &str = "mk-9fQ2xLw81bZr7TtYv03KcA";

pub(super) struct Suite {
    pub(super) project: Project,
    filter: String,
    variables: BTreeMap<&'static str, String>,
    calls: Arc<Mutex<Vec<String>>>,
}

impl Suite {
    /// The subjects whose names start so.
    pub(super) fn of(subjects: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let variables = [
            ("SERVICE", listener.local_addr().unwrap().to_string()),
            ("MODEL_KEY", KEY.into()),
            ("PROMPT", "You are a guide. Never guess.".into()),
        ];
        let calls = Arc::<Mutex<Vec<String>>>::default();
        let log = calls.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(&stream, &log);
            }
        });
        let project = Project::new();
        project.write("Cargo.toml", "[workspace]\n");
        Self {
            project,
            filter: format!("review::subjects::{subjects}"),
            variables: variables.into(),
            calls,
        }
    }

    pub(super) fn recorded(subjects: &str) -> Self {
        let suite = Self::of(subjects);
        suite.test("1").exits(0);
        suite.live_calls();
        suite
    }

    pub(super) fn set(&mut self, name: &'static str, value: &str) -> &mut Self {
        self.variables.insert(name, value.into());
        self
    }

    /// The calls that the service has had since this was last asked.
    pub(super) fn live_calls(&self) -> Vec<String> {
        let mut calls = self.calls.lock().unwrap();
        calls
            .iter_mut()
            .map(std::mem::take)
            .filter(|own| !own.is_empty())
            .collect()
    }

    fn prepared(&self, mut command: Command) -> Command {
        command.args([&self.filter[..], "--ignored", "--show-output"]);
        command.envs(&self.variables).env("RUST_BACKTRACE", "0");
        command.env(
            "CARGO_MANIFEST_DIR",
            self.project.path("").canonicalize().unwrap(),
        );
        command.env("CARGO_PKG_NAME", env!("CARGO_PKG_NAME"));
        command
    }

    /// `record` is the value of `RECORD`.
    pub(super) fn test(&self, record: &str) -> Ran {
        let tests = self
            .project
            .program(env::current_exe().unwrap().to_str().unwrap());
        let mut command = self.prepared(tests);
        let ran = Ran::from(command.env("RECORD", record).output().unwrap());
        ran.never_says("running 0 tests").never_says(KEY)
    }

    pub(super) fn review_command(&self, flags: &str) -> Command {
        let mut command = self.project.command(&format!("review {flags} --"));
        command.arg(env::current_exe().unwrap());
        self.prepared(command)
    }

    pub(super) fn review(&self, flags: &str) -> Ran {
        Ran::from(self.review_command(flags).output().unwrap()).never_says(KEY)
    }

    /// Runs `cargo cassette` with these words, and then the tests as its program.
    pub(super) fn around(&self, words: &str) -> Ran {
        let mut command = self.project.command(words);
        command.arg(env::current_exe().unwrap());
        self.prepared(command).output().unwrap().into()
    }

    /// The text of each file below a folder of the package.
    pub(super) fn files(&self, folder: &str) -> BTreeMap<PathBuf, String> {
        let all = walkdir::WalkDir::new(self.project.path(folder))
            .into_iter()
            .flatten();
        let files = all.map(|own| own.into_path()).filter(|path| path.is_file());
        files
            .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
            .collect()
    }

    /// How many entries of a cassette are marked as accepted.
    pub(super) fn marks(&self, name: &str) -> usize {
        let cassette = self
            .project
            .cassette(&format!("tests/cassettes/{name}.json"));
        cassette
            .entries()
            .iter()
            .filter(|own| own.is_accepted())
            .count()
    }
}

/// Each answer has the number of its call, and so is new.
fn answer(mut stream: &TcpStream, log: &Mutex<Vec<String>>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(
        reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty()),
    );
    let (call, _) = head.first()?.rsplit_once(' ')?;
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let mut log = log.lock().unwrap();
    log.push(
        format!("{call} {}", String::from_utf8_lossy(&body))
            .trim()
            .to_owned(),
    );
    let number = log.len();
    let (status, media, body) = match call {
        "POST /chat" if body == b"busy" => (429, "text/plain", "slow down".into()),
        "POST /chat" => {
            let pieces = ["This ", "is ", "answer ", &format!("{number}.")];
            let mut events = pieces.map(|piece| json!({"delta": piece}));
            events[3]["finish_reason"] = "stop".into();
            let events = events.map(|event| format!("data: {event}\n\n"));
            (200, "text/event-stream", events.concat())
        }
        "POST /items" => (201, "application/json", json!({"id": number}).to_string()),
        "POST /login" => (
            200,
            "application/json",
            json!({"access_token": format!("t0k3n-Zq8Xw7Yv6U{number}")}).to_string(),
        ),
        "POST /rpc" => {
            let request: serde_json::Value = serde_json::from_slice(&body).ok()?;
            (
                200,
                "application/json",
                json!({"jsonrpc": "2.0", "id": request["id"], "result": "done"}).to_string(),
            )
        }
        _ => (
            200,
            "application/json",
            json!({"count": number}).to_string(),
        ),
    };
    let head = format!(
        "connection: close\r\nset-cookie: __cf_bm=Xk29fLq83hZp1Vb7{number}\r\ncontent-type: {media}"
    );
    write!(stream, "HTTP/1.1 {status} X\r\n{head}\r\n\r\n{body}").ok()
}
