//! A package folder in which the subjects run.

use std::fs;
use std::process::Command;

use replay_runtime::Cassette;
use tempfile::TempDir;

use crate::child::{self, Expect};
use crate::support::upstream::Upstream;

pub const REPLAY: &str = "";
pub const RECORD: &str = "1";
const SCRIPT: &str = "tests/cassettes/script.json";

pub struct Package(pub TempDir);

impl Package {
    pub fn new() -> Self {
        let package = Self(tempfile::tempdir().unwrap());
        package.write("Cargo.toml", "[workspace]");
        package.write(SCRIPT, r#"{"format": 1, "entries": []}"#);
        package
    }

    /// Replaces `cassette.toml`.
    pub fn set(&self, settings: &str) {
        self.write("cassette.toml", settings);
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Runs the subjects whose names start with `subjects`.
    pub fn run(&self, mode: &str, subjects: &str) -> Command {
        let mut command = child::tests_in(self.0.path(), &format!("subjects::{subjects}"));
        // Reading the system's roots would be most of a subject's time.
        let roots = self.0.path().join("roots.pem");
        if !roots.exists() {
            self.write(
                "roots.pem",
                &crate::support::authority::Authority::new().pem(),
            );
        }
        command.arg("--ignored").env("RECORD", mode);
        command.env("SSL_CERT_FILE", roots);
        command
    }

    /// Runs a test that takes these steps; see `subjects::steps`.
    pub fn script(&self, mode: &str, steps: &str) -> Command {
        let mut command = self.run(mode, "script::in_a_cassette");
        command.arg("--nocapture").env("STEPS", steps);
        command
    }

    /// Runs a program that takes these steps.
    #[allow(dead_code, reason = "each test binary uses its own part")]
    pub fn without_cassette(&self, steps: &str) -> Command {
        let mut command = self.run(REPLAY, "script::as_a_program");
        command.arg("--nocapture").env("STEPS", steps);
        command
    }

    pub fn cassette(&self) -> String {
        fs::read_to_string(self.0.path().join(SCRIPT)).unwrap()
    }

    /// The action of each entry of the script's cassette, and its path.
    pub fn recorded(&self) -> Vec<String> {
        self.recorded_in("script")
    }

    pub fn recorded_in(&self, name: &str) -> Vec<String> {
        let file = self.0.path().join(format!("tests/cassettes/{name}.json"));
        let cassette = Cassette::from_bytes(fs::read(file).unwrap()).unwrap();
        let requests = cassette.entries().iter().flat_map(|entry| entry.request());
        let path = |target: &str| target.splitn(4, '/').nth(3).unwrap_or("").to_owned();
        requests
            .map(|request| format!("{} /{}", request.action(), path(request.target())))
            .collect()
    }
}

/// Records `steps`, and replays them with no new connection. Each run must say `answer`.
#[track_caller]
pub fn round_trip(package: &Package, upstream: &Upstream, steps: &str, answer: &str) {
    package.script(RECORD, steps).passes().says(answer);
    let connections = upstream.connections();
    package.script(REPLAY, steps).passes().says(answer);
    assert_eq!(upstream.connections(), connections);
}

/// Runs `work` under a filter that lets everything pass. Linux refuses a second one to all that it
/// starts, as WSL2's users find.
#[cfg(target_os = "linux")]
pub fn refusing_the_filter<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    use std::{panic, sync::mpsc, thread};

    let (send_filter, filter) = mpsc::channel::<replay_seccomp::Filter>();
    thread::spawn(move || {
        let Ok(filter) = filter.recv() else { return };
        while let Ok(Some(call)) = filter.receive() {
            call.proceed();
        }
    });
    let filtered = move || {
        if let Ok(filter) = replay_seccomp::Filter::install() {
            send_filter.send(filter).unwrap();
        }
        work()
    };
    let outcome = thread::scope(|scope| scope.spawn(filtered).join());
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

pub fn has_filter() -> bool {
    #[cfg(target_os = "linux")]
    return replay_seccomp::Filter::probe().is_ok();
    #[cfg(not(target_os = "linux"))]
    false
}
