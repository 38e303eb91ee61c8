//! Missing, corrupt and unwritable cassettes.

use std::fs;
use std::path::Path;

use replay_runtime::{Broker, Cassette, CassetteStore, Error, ErrorKind, FileStore, Mode};

use crate::support::messages::{get, plain};
use crate::support::play::{Run, recorded};
use crate::support::text::assert_mentions;
use crate::support::tokens::github;

fn open(path: &Path, mode: Mode) -> Result<Broker, Error> {
    Broker::builder(FileStore::new(path))
        .mode(mode)
        .rerun("cargo test login")
        .build()
}

fn call(path: &Path, mode: Mode, answer: &str) -> Run {
    Run::of(&open(path, mode).unwrap(), [(get("/v"), plain(answer))])
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn a_save_makes_its_folders_announces_itself_and_leaves_only_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a b/é/login.json");
    for answer in ["1", "2"] {
        let announcement = call(&path, Mode::Record, answer).outcome().to_string();
        assert_eq!(announcement.lines().count(), 1);
        assert_mentions(announcement, &["login.json"]);
        assert_eq!(call(&path, Mode::Replay, "live").texts(), [answer]);
    }
    assert_eq!(names_in(path.parent().unwrap()), ["login.json"]);
    let text = fs::read_to_string(path).unwrap();
    assert!(
        text.starts_with("{\n  \"format\": 3,\n") && text.ends_with("}\n") && !text.contains('\r'),
        "{text}"
    );
}

#[cfg(unix)]
#[test]
fn a_save_removes_what_a_killed_save_left_but_not_what_a_running_one_writes() {
    let folder = tempfile::tempdir().unwrap();
    for staging in [".saving-killed", ".saving-running"] {
        fs::create_dir(folder.path().join(staging)).unwrap();
        fs::write(folder.path().join(staging).join(".git"), "{").unwrap();
    }
    let running = fs::File::open(folder.path().join(".saving-running")).unwrap();
    running.lock().unwrap();
    call(&folder.path().join("login.json"), Mode::Record, "1").outcome();
    let mut names = names_in(folder.path());
    names.sort();
    assert_eq!(names, [".saving-running", "login.json"]);
}

#[test]
fn a_missing_cassette_names_the_file_and_the_command() {
    let folder = tempfile::tempdir().unwrap();
    for mode in [Mode::Replay, Mode::Verify] {
        let error = open(&folder.path().join("new/login.json"), mode).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::MissingCassette);
        assert_mentions(error, &["login.json", "RECORD=1 cargo test login"]);
    }
    assert_eq!(names_in(folder.path()), [""; 0]);
}

#[test]
fn a_corrupt_cassette_names_the_file_the_line_and_the_cause_and_recording_replaces_it() {
    let good = recorded([(get("/v"), plain(1))]).text();
    let line_of = |text: &str| good.lines().position(|line| line.contains(text)).unwrap() + 1;
    let conflict = format!("{} HEAD\n\"status\"", "<".repeat(7));
    let pointer = format!(
        "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
        "0".repeat(64)
    );
    for (text, line, cause) in [
        (
            good[..good.find("\"status\"").unwrap()].to_owned(),
            Some(line_of("\"response\"")),
            "cut short",
        ),
        (
            good.replacen("        \"status\"", &conflict, 1),
            Some(line_of("\"status\"")),
            "merge",
        ),
        (
            good.replace("\"status\": 200", "\"status\": \"OK\""),
            Some(line_of("\"status\"")),
            "status",
        ),
        (
            good.replace("\"status\"", "\"stauts\""),
            Some(line_of("\"status\"")),
            "stauts",
        ),
        (
            good.replace("\"format\": 3", "\"format\": 4, \"index\": []"),
            None,
            "newer",
        ),
        (
            format!("{},\n}}\n", good.trim_end().strip_suffix("\n}").unwrap()),
            Some(good.lines().count() - 1),
            "trailing comma",
        ),
        (
            good.replace("}\n  ]", "},\n  ]"),
            Some(good.lines().count() - 2),
            "trailing comma",
        ),
        (format!("// Edited.\n{good}"), Some(1), "comment"),
        (
            good.replace("\"status\": 200", "\"status\": /* was 201 */ 200"),
            Some(line_of("\"status\"")),
            "comment",
        ),
        (
            format!("Here:\n```json\n{good}```\n"),
            Some(2),
            "code fence",
        ),
        (good.replace('"', "'"), Some(2), "single quotes"),
        (good.replacen('"', "“", 1), Some(2), "curly quotes"),
        (good.replace("  ", "\u{a0} "), Some(2), "non-breaking"),
        (good.replace(": 3", ": NaN"), Some(2), "no such value"),
        (pointer, None, "LFS"),
        (String::new(), None, "empty"),
        (r#"{"log":{"entries":[]}}"#.to_owned(), None, "format"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("login.json");
        fs::write(&path, &text).unwrap();
        for mode in [Mode::Replay, Mode::Verify, Mode::Auto] {
            let error = open(&path, mode).expect_err(cause);
            assert_eq!(error.kind(), ErrorKind::Corrupt, "{error}");
            assert_mentions(
                error,
                &[
                    &line.map_or("login.json".into(), |line| {
                        format!("login.json, line {line}")
                    }),
                    cause,
                    "RECORD=1",
                ],
            );
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
        call(&path, Mode::Record, "1").passed();
        assert_eq!(fs::read_to_string(&path).unwrap(), good);
    }
}

#[test]
fn a_cassette_that_cannot_be_written_is_an_error_and_nothing_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let (in_the_way, under_a_file) = (
        folder.path().join("login.json"),
        folder.path().join("login.json/notes/login.json"),
    );
    let brokers = [&in_the_way, &under_a_file].map(|path| open(path, Mode::Record).unwrap());
    fs::create_dir(&in_the_way).unwrap();
    fs::write(in_the_way.join("notes"), "mine").unwrap();
    for broker in brokers {
        assert_mentions(
            Run::of(&broker, [(get("/v"), plain(1))]).failed(ErrorKind::Io),
            &["login.json"],
        );
    }
    assert_eq!(
        fs::read_to_string(in_the_way.join("notes")).unwrap(),
        "mine"
    );
    assert_eq!(names_in(folder.path()), ["login.json"]);
}

#[cfg(unix)]
#[test]
fn a_saved_cassette_has_the_permissions_of_any_new_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, ordinary) = (
        folder.path().join("login.json"),
        folder.path().join("ordinary"),
    );
    fs::write(&ordinary, "").unwrap();
    call(&path, Mode::Record, "1").passed();
    assert_eq!(
        fs::metadata(path).unwrap().permissions(),
        fs::metadata(ordinary).unwrap().permissions()
    );
}

#[cfg(unix)]
#[test]
fn a_save_replaces_nothing_but_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let _listener = std::os::unix::net::UnixListener::bind(&path).unwrap();
    assert_mentions(
        call(&path, Mode::Record, "1").failed(ErrorKind::Io),
        &["other than a file"],
    );
    assert!(!fs::metadata(path).unwrap().is_file());
}

struct FullBucket;

impl CassetteStore for FullBucket {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        Ok(None)
    }

    fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        Err(Error::new(
            ErrorKind::Io,
            format!("no room for {} entry", cassette.entries().len()),
        ))
    }

    fn location(&self) -> String {
        "bucket/login".into()
    }
}

#[test]
fn a_custom_store_reports_its_own_faults_and_is_never_handed_a_secret() {
    let record = |answer| {
        Run::of(
            &Broker::builder(FullBucket)
                .mode(Mode::Record)
                .build()
                .unwrap(),
            [(get("/"), plain(answer))],
        )
    };
    assert_mentions(
        Broker::builder(FullBucket).build().unwrap_err(),
        &["bucket/login"],
    );
    assert_mentions(
        record(String::new()).failed(ErrorKind::Io),
        &["no room for 1 entry"],
    );
    record(github(1)).failed(ErrorKind::Secret);
}
