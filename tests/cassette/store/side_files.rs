//! Bodies over 1 MiB.

use std::fs;
use std::path::PathBuf;

use replay_runtime::{
    Broker, Cassette, CassetteStore, ErrorKind, FileStore, Mode, Request, Response,
};
use tempfile::TempDir;

use crate::support::messages::{chunked, get, plain, post, typed, upload};
use crate::support::play::{Call, Run};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, github, opaque};

const MIB: usize = 1 << 20;

/// A folder with one cassette in it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn holding(calls: impl IntoIterator<Item = Call>) -> Self {
        let folder = Self::new();
        folder.play(Mode::Record, calls).passed();
        assert!(folder.text().len() < 10_000);
        folder
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("large.json")
    }

    fn bodies(&self) -> PathBuf {
        self.0.path().join("large.json.bodies")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    fn side_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.bodies()).into_iter().flatten();
        let paths = entries.map(|entry| entry.unwrap().path());
        paths
            .filter(|path| path.extension().is_some_and(|own| own == "bin"))
            .collect()
    }

    fn play(&self, mode: Mode, calls: impl IntoIterator<Item = Call>) -> Run {
        let builder = Broker::builder(FileStore::new(self.path())).mode(mode);
        let broker = builder.allow_unused(mode == Mode::Replay).build();
        Run::of(&broker.unwrap(), calls)
    }

    fn replay(&self, request: Request) -> Run {
        self.play(Mode::Replay, [(request, plain("live"))])
    }
}

fn binary(byte: u8) -> Vec<u8> {
    [0xff, 0, byte, 0].repeat(MIB / 4 + 1)
}

fn download(byte: u8) -> Response {
    typed("application/octet-stream", binary(byte))
}

fn padded_json(member: &str) -> String {
    format!(r#"{{{member},"padding":"{}"}}"#, ".".repeat(MIB))
}

#[test]
fn a_body_of_1_mib_stays_in_the_cassette() {
    let folder = Folder::new();
    let call = (get("/"), plain(".".repeat(MIB)));
    folder.play(Mode::Record, [call]).passed();
    assert!(!folder.bodies().exists());
}

#[test]
fn equal_bodies_share_a_file_that_holds_just_their_bytes() {
    let folder = Folder::holding([(get("/a"), download(1)), (get("/b"), download(1))]);
    let [file] = &folder.side_files()[..] else {
        panic!("{:?}", folder.side_files());
    };
    assert!(fs::read(file).unwrap() == binary(1));
    assert!(folder.replay(get("/b")).passed().answer(0).body() == binary(1));
    let attributes = fs::read_to_string(folder.bodies().join(".gitattributes"));
    assert_eq!(attributes.unwrap(), "*.bin binary\n");
}

#[test]
fn the_chunks_of_a_large_stream_come_back() {
    let long = ".".repeat(MIB);
    for chunks in [
        [&format!("{long}\n")[..], "b\n", "c"],
        [&format!("{long}\n"), "b\n", "c\n"],
        [&format!("{long}\n\n"), "b\n\n", "c\n"],
        [&long, "b", "c\nd"],
    ] {
        let response = chunked("text/plain", chunks);
        let folder = Folder::holding([(get("/"), response.clone())]);
        assert!(folder.replay(get("/")).passed().answer(0).chunks() == response.chunks());
    }
}

#[test]
fn recording_again_leaves_an_unchanged_file_alone_and_removes_unused_ones() {
    let folder = Folder::holding([(get("/"), download(1))]);
    let first = folder.side_files();
    for mode in [Mode::Record, Mode::Auto, Mode::Verify] {
        let run = folder.play(mode, [(get("/"), download(1))]);
        assert!(!run.outcome().saved() && run.outcome().changes().is_empty());
    }
    folder
        .play(Mode::Record, [(get("/"), download(2))])
        .passed();
    assert_eq!(folder.side_files().len(), 1);
    assert_ne!(folder.side_files(), first);
    folder
        .play(Mode::Record, [(get("/"), plain("small"))])
        .passed();
    assert!(!folder.bodies().exists());
}

#[test]
fn other_files_in_the_folder_are_kept() {
    let folder = Folder::holding([(get("/"), download(1))]);
    fs::write(folder.bodies().join("notes.bin"), "mine").unwrap();
    folder
        .play(Mode::Record, [(get("/"), plain("small"))])
        .passed();
    assert_eq!(folder.side_files(), [folder.bodies().join("notes.bin")]);
}

#[test]
fn a_missing_or_altered_file_fails_only_the_call_that_needs_it_and_recording_mends_it() {
    let calls = || {
        [
            (get("/large"), download(1)),
            (get("/small"), plain("small")),
        ]
    };
    let lfs = b"version https://git-lfs.github.com/spec/v1\n".to_vec();
    for (content, problem) in [
        (None, "is missing"),
        (Some(binary(2)), "has been altered"),
        (Some([binary(1), vec![0]].concat()), "has been altered"),
        (Some(lfs), "git lfs pull"),
    ] {
        let folder = Folder::holding(calls());
        let file = folder.side_files().remove(0);
        match content {
            Some(content) => fs::write(&file, content).unwrap(),
            None => fs::remove_file(&file).unwrap(),
        }
        let name = file.file_name().unwrap().to_str().unwrap();
        assert_eq!(folder.replay(get("/small")).texts(), ["small"]);
        let report = folder.replay(get("/large")).failed(ErrorKind::Corrupt);
        assert_mentions(report, &[name, problem, "RECORD=1"]);
        assert_mentions(
            FileStore::new(folder.path()).load().unwrap_err(),
            &[problem],
        );

        folder.play(Mode::Record, calls()).passed();
        folder.replay(get("/large")).passed();
    }
}

#[test]
fn a_save_that_fails_leaves_no_new_side_file() {
    let folder = Folder::new();
    fs::create_dir(folder.path()).unwrap();
    folder
        .play(Mode::Record, [(get("/"), download(1))])
        .failed(ErrorKind::Io);
    assert!(!folder.bodies().exists());
}

#[test]
fn a_large_body_is_redacted_and_scanned_like_any_other() {
    let token = opaque(1);
    let body = padded_json(&format!(r#""access_token":"{token}""#));
    let folder = Folder::holding([(post("/", &body), typed("application/json", &*body))]);
    assert!(!folder.side_files().is_empty());
    for file in folder.side_files() {
        assert_hidden(&fs::read(file).unwrap()[..200], &token, "a side file");
    }

    let folder = Folder::new();
    let leak = plain(format!("{} {}", ".".repeat(MIB), github(1)));
    folder
        .play(Mode::Record, [(get("/"), leak)])
        .failed(ErrorKind::Secret);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 0);
}

#[test]
fn a_large_request_with_fields_is_matched_by_them() {
    let folder = Folder::holding([(post("/", padded_json(r#""n":1"#)), plain("ok"))]);
    assert_eq!(folder.side_files().len(), 1);
    folder.replay(post("/", padded_json(r#""n": 1"#))).passed();
    let miss = folder.replay(post("/", padded_json(r#""n":2"#)));
    assert_mentions(miss.failed(ErrorKind::Miss), &["$.n: 1 → 2"]);
}

#[test]
fn a_large_opaque_request_is_stored_as_its_digest() {
    let request = |byte| upload("/", "application/octet-stream", binary(byte));
    let untyped = |byte| get("/").with_body(binary(byte));
    for request in [&request as &dyn Fn(u8) -> Request, &untyped] {
        let folder = Folder::holding([(request(1), plain("ok"))]);
        assert!(!folder.bodies().exists());
        assert_eq!(folder.replay(request(1)).texts(), ["ok"]);
        let report = folder.replay(request(2)).failed(ErrorKind::Miss);
        assert_mentions(report, &["SHA-256"]);
        let again = folder.play(Mode::Record, [(request(1), plain("ok"))]);
        assert!(!again.outcome().saved());
    }
}

#[test]
fn a_large_opaque_request_that_holds_a_secret_is_refused() {
    let token = opaque(2);
    let body = [binary(1), token.clone().into()].concat();
    let request = upload("/", "application/octet-stream", body);
    let request = request.with_header("authorization", format!("Bearer {token}"));
    let run = Folder::new().play(Mode::Record, [(request, plain("ok"))]);
    run.failed(ErrorKind::Secret);
}

#[test]
fn a_cassette_as_bytes_holds_its_large_bodies() {
    let folder = Folder::holding([(get("/"), download(1))]);
    let error = Cassette::from_bytes(folder.text()).unwrap_err();
    assert_mentions(error, &["side files", "FileStore"]);

    let loaded = FileStore::new(folder.path()).load().unwrap().unwrap();
    let tape = Tape::new().holding(loaded.to_bytes().unwrap());
    assert!(tape.replay([get("/")]).passed().answer(0).body() == binary(1));
}

#[test]
fn a_wrong_description_of_a_side_file_is_refused_by_line() {
    let folder = Folder::holding([(get("/"), download(1))]);
    let text = folder.text();
    for (from, to, problem) in [
        (r#""name": ""#, r#""name": "../"#, "32 hex digits"),
        (r#""size": "#, r#""size": 999"#, "128 MiB"),
        (r#""size": "#, r#""split": [1, 2], "size": "#, "add up"),
        (
            r#""side_file""#,
            r#""chunks": [{"text": ""}], "side_file""#,
            "`chunks` or",
        ),
        (r#""format": 3"#, r#""format": 1"#, "needs"),
    ] {
        fs::write(folder.path(), text.replace(from, to)).unwrap();
        let error = FileStore::new(folder.path()).load().unwrap_err();
        assert_mentions(error, &["line", problem]);
    }
}

#[test]
fn a_secret_is_replaced_anywhere_in_a_long_sequence_of_documents() {
    let token = opaque(3);
    let rows = format!("{{\"row\":\"{}\"}}\n", ".".repeat(100)).repeat(5000);
    let echo = format!("{{\"seen\":\"{token}\"}}\n");
    let escaped = format!(
        "{{\"seen\":\"\\u00{:x}{}\"}}\n",
        token.as_bytes()[0],
        &token[1..]
    );
    let issued = format!("{{\"access_token\":\"{token}\"}}\n");
    let body = [&echo[..], &rows, &escaped, &rows, &issued].concat();
    let folder = Folder::holding([(get("/"), plain(&body))]);
    let replayed = folder.replay(get("/")).texts().remove(0);
    assert_eq!(replayed.matches("\"REDACTED_access_token_1\"").count(), 3);
    assert_eq!(replayed.matches(&rows).count(), 2);
}

#[test]
fn a_large_body_that_differs_only_in_a_volatile_field_stays() {
    let folder = Folder::new();
    for (member, is_saved) in [(r#""at":1"#, true), (r#""at":2"#, false)] {
        let builder = Broker::builder(FileStore::new(folder.path())).mode(Mode::Record);
        let broker = builder.volatile(["$.at"]).build().unwrap();
        let call = (get("/"), typed("application/json", padded_json(member)));
        assert_eq!(Run::of(&broker, [call]).outcome().saved(), is_saved);
    }
}

#[test]
fn an_export_of_over_100_000_lines_is_one_chunk() {
    for (lines, chunks) in [(100_000, 100_000), (100_001, 1), (100_500, 1)] {
        let body = "1\n".repeat(lines);
        let call = (get("/"), typed("application/x-ndjson", &*body));
        let (cassette, _) = Cassette::from_exchanges([call], &Default::default()).unwrap();
        let response = cassette.entries()[0].response();
        assert_eq!(response.chunks().len(), chunks);
        assert!(response.body() == body);
    }
}
