//! A package folder and an upstream, for one test's child processes.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::api::{self, Api};
use crate::child;

/// Where the `script` subject is recorded.
pub const SCRIPT: &str = "tests/cassettes/script.json";

pub struct Project {
    workspace: TempDir,
    upstream: Api,
    state: Arc<Mutex<State>>,
}

struct State {
    status: u16,
    body: Value,
    calls: usize,
}

impl Project {
    /// The upstream answers `{"v":1}`, or the `x-echo` header if there is one. Its noise differs on
    /// every call.
    pub fn new() -> Self {
        let state = Arc::new(Mutex::new(State {
            status: 200,
            body: json!({ "v": 1 }),
            calls: 0,
        }));
        let shared = state.clone();
        let upstream = Api::start(move |request| {
            let mut state = shared.lock().unwrap();
            state.calls += 1;
            let echo = request
                .headers()
                .get("x-echo")
                .map(|value| json!(value.to_str().unwrap()));
            let mut response = api::json(state.status, echo.as_ref().unwrap_or(&state.body));
            let headers = response.headers_mut();
            headers.insert(
                "date",
                format!("Mon, 01 Jan 2024 00:00:{:02} GMT", state.calls % 60)
                    .parse()
                    .unwrap(),
            );
            headers.insert("x-request-id", (7000 + state.calls).into());
            if request.uri().path().starts_with("/limited") {
                headers.insert("x-ratelimit-remaining", (5000 - state.calls).into());
            }
            std::thread::sleep(Duration::from_millis(state.calls as u64 % 2));
            response
        });
        let project = Self {
            workspace: tempfile::tempdir().unwrap(),
            upstream,
            state,
        };
        fs::create_dir(project.path("")).unwrap();
        project.write("../Cargo.toml", "[workspace]\nmembers = [\"package\"]\n");
        project.write("Cargo.toml", "[package]\nname = \"package\"\n");
        project
    }

    pub fn upstream_answers(&self, status: u16, body: Value) {
        let mut state = self.state.lock().unwrap();
        (state.status, state.body) = (status, body);
    }

    /// How many calls the upstream has had.
    pub fn live_calls(&self) -> usize {
        self.state.lock().unwrap().calls
    }

    /// Runs the subjects whose names start with `subjects`; `record` is the value of `RECORD`, if
    /// not empty.
    pub fn run(&self, record: &str, subjects: &str) -> Command {
        let mut command = child::tests_in(&self.path(""), &format!("subjects::{subjects}"));
        command
            .arg("--ignored")
            .env("UPSTREAM", self.upstream.url());
        command.envs((!record.is_empty()).then_some(("RECORD", record)));
        command
    }

    /// Runs a test that takes these steps; see `subjects::script`.
    pub fn script(&self, record: &str, steps: &str) -> Command {
        let mut command = self.run(record, "script::");
        command.arg("--nocapture").env("STEPS", steps);
        command
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.workspace.path().join("package").join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(file), text).unwrap();
    }

    /// Every file of the package but its manifest.
    pub fn files(&self) -> BTreeMap<String, String> {
        let mut files = child::files_under(&self.path(""));
        files.remove("Cargo.toml");
        files
    }

    /// The action and path of each entry of a cassette.
    pub fn recorded(&self, file: &str) -> Vec<String> {
        let cassette = replay_runtime::Cassette::from_bytes(self.read(file)).unwrap();
        let requests = cassette
            .entries()
            .iter()
            .map(|entry| entry.request().unwrap());
        let path = |target: &str| target.parse::<http::Uri>().unwrap().path().to_owned();
        requests
            .map(|request| format!("{} {}", request.action(), path(request.target())))
            .collect()
    }
}
