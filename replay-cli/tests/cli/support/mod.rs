#[cfg(unix)]
pub(crate) mod network;
#[cfg(unix)]
pub(crate) mod running;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use replay_runtime::{Cassette, CassetteStore, FileStore, Request, Response, Settings};
use serde_json::{Value, json};
use tempfile::TempDir;

/// The fixtures that hold the same two calls, and their formats.
pub(crate) const SHOP_FIXTURES: [(&str, &str); 7] = [
    ("browser.har", "HAR"),
    ("go-vcr-1.yaml", "go-vcr"),
    ("go-vcr-2.yaml", "go-vcr"),
    ("polly.har", "HAR"),
    ("ruby-vcr.yml", "VCR"),
    ("rvcr.vcr.json", "rvcr"),
    ("vcrpy.yaml", "vcrpy"),
];

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(name),
    )
    .unwrap()
}

pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(crate) fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "no {old} in {text}");
        self.write(name, text.replace(old, new));
    }

    pub(crate) fn record(
        &self,
        name: &str,
        exchanges: impl IntoIterator<Item = (Request, Response)>,
    ) {
        let (cassette, _) = Cassette::from_exchanges(exchanges, &Settings::default()).unwrap();
        FileStore::new(self.path(name)).save(&cassette).unwrap();
    }

    pub(crate) fn cassette(&self, name: &str) -> Cassette {
        Cassette::from_bytes(self.read(name)).unwrap()
    }

    /// A program in this folder, without the variables that would change what it does.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for name in [
            "RECORD",
            "CASSETTE_DIR",
            "CLICOLOR_FORCE",
            "CARGO_TARGET_DIR",
            "HTTP_PROXY",
            "ALL_PROXY",
        ] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command.current_dir(self.0.path());
        command
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_cargo-cassette"));
        command.args(words.split_whitespace());
        command
    }

    pub(crate) fn run(&self, words: &str) -> Ran {
        self.command(words).output().unwrap().into()
    }

    /// Imports `in` as `out.json`.
    pub(crate) fn import(&self, recording: impl AsRef<[u8]>) -> Ran {
        self.write("in", recording);
        self.run("import in -o out.json --force")
    }
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub(crate) fn get(url: &str, body: &str) -> (Request, Response) {
    let response = Response::new()
        .with_status(200)
        .with_header("content-type", "application/json");
    (
        Request::new("http", "GET", url),
        response.with_chunk(body.to_owned()),
    )
}

/// A HAR with a line for each entry, starting on line 2.
pub(crate) fn har(entries: &[Value]) -> String {
    let entries: Vec<_> = entries.iter().map(Value::to_string).collect();
    format!(
        "{{\"log\": {{\"entries\": [\n{}\n]}}}}",
        entries.join(",\n")
    )
}

pub(crate) fn har_get(url: &str, headers: &[(&str, &str)], content: Value) -> Value {
    let headers: Vec<_> = headers
        .iter()
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    json!({
        "request": {"method": "GET", "url": url},
        "response": {"status": 200, "headers": headers, "content": content},
    })
}

pub(crate) fn base64_content(bytes: &[u8]) -> Value {
    use base64::Engine;
    json!({"encoding": "base64", "text": base64::engine::general_purpose::STANDARD.encode(bytes)})
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn zip(method: zip::CompressionMethod, files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive
            .start_file(
                *name,
                zip::write::SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub(crate) fn vendor_token() -> String {
    ["gh", "p_", "R4nd0mT0k3nV4lu3", "Zq8Xw7Yv6Ut5Sr4Qp3On"].concat()
}
