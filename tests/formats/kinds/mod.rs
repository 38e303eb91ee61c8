//! Cassettes of every kind that a release has written, and what they answer.
//!
//! Each folder of `tests/frozen/kinds` holds one script's calls, in a file for each kind:
//!
//! | File | Written by |
//! |---|---|
//! | `format1`, `format2`, `format3` | A recording in that format |
//! | `carried` | `RECORD=auto` in format 2, which added a call to `format1` |
//! | `carried_1_format3`, `carried_2_format3` | The same in format 3, to `format1` and to `format2` |
//! | `imported` | `Cassette::from_exchanges` |
//! | `scrubbed` | `Cassette::scrub`, from a recording with no settings |
//! | `hand_written` | Taking the match digests out of `format2` |
//! | Any of them with `_sealed` | The same under `sealed` |
//!
//! Each file is replayed as it was recorded, and then once for each change that its script can make.
//! The snapshots hold the verdicts of the last release that wrote format 2, and for files of format
//! 3 those of the first that wrote it. A change that passed there must always pass, and one that
//! failed there must not come to pass by accident.

mod answers;
mod conversations;
#[allow(dead_code, reason = "the HTTP tests use the rest")]
#[path = "../../http/grpc/wire.rs"]
mod grpc_wire;
mod requests;
mod secrets;
mod session;
mod shared;
mod values;

use std::fs;
use std::path::{Path, PathBuf};

use replay_runtime::{Broker, Error, FileStore, Mode};

use self::session::{Case, Log, Session};
use crate::support::messages::{get, plain};
use crate::support::settings::from_toml;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/kinds");

macro_rules! cases {
    ($($module:ident: $($name:ident),+;)+) => {
        $($(#[test]
        fn $name() {
            let case = $module::CASES.iter().find(|case| case.name == stringify!($name));
            let case = case.unwrap();
            let is_format3 = |file: &PathBuf| kind_of(file).contains("format3");
            let (newer, older): (Vec<_>, Vec<_>) = files(case).into_iter().partition(is_format3);
            insta::assert_snapshot!(case.name, verdicts(case, &older));
            if !newer.is_empty() {
                insta::assert_snapshot!(format!("{}_format3", case.name), verdicts(case, &newer));
            }
        })+)+
    };
}

cases! {
    requests: bodies, headers, volatile, ignored, origins;
    secrets: detected, credentials, issued, named_later, variables, selected, tables;
    values: generated, echoes, unordered;
    answers: streams, side_files, functions, overlapping, expiry;
    conversations: postgres, redis, websocket, grpc;
}

fn kind_of(file: &Path) -> &str {
    file.file_stem().unwrap().to_str().unwrap()
}

fn replay(case: &Case, file: &Path, change: Option<&'static str>) -> (Result<(), Error>, Log) {
    let builder = Broker::builder(FileStore::new(file))
        .mode(Mode::Replay)
        .settings(from_toml(case.settings).unwrap())
        .sealed(kind_of(file).ends_with("_sealed"));
    let session = Session::new(builder.build().unwrap(), change);
    (case.script)(&session);
    if kind_of(file).starts_with("carried") {
        session.call(get("/added"), plain("added"));
    }
    (session.broker.finish().map(drop), session.log.into_inner())
}

fn files(case: &Case) -> Vec<PathBuf> {
    let folder = fs::read_dir(Path::new(FOLDER).join(case.name)).unwrap();
    let mut files: Vec<PathBuf> = folder.map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|end| end == "json"));
    files.sort();
    files
}

/// Checks that each file replays as recorded, and lists what each change does to it.
fn verdicts(case: &Case, files: &[PathBuf]) -> String {
    let logs = Vec::from_iter(files.iter().map(|file| {
        let (verdict, log) = replay(case, file, None);
        verdict.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        assert_eq!(log.wrong_answers, [""; 0], "{}", file.display());
        log
    }));
    let kinds = Vec::from_iter(files.iter().map(|file| kind_of(file)));
    let mut text = format!("files: {}\n", kinds.join(", "));
    for note in 0..logs[0].notes.len() {
        let answers = logs.iter().map(|log| log.notes[note].trim().to_owned());
        text += &line(&format!("answer {}", note + 1), &kinds, answers);
    }
    for change in &logs[0].changes {
        let verdicts = files
            .iter()
            .map(|file| match replay(case, file, Some(change)) {
                (Err(_), log) if !log.missed_rows.is_empty() => {
                    format!("passes but for {}", log.missed_rows.join(", "))
                }
                (Err(error), _) => format!("fails as {:?}", error.kind()),
                (Ok(()), log) if log.wrong_answers.is_empty() => "passes".to_owned(),
                (Ok(()), _) => "passes with other answers".to_owned(),
            });
        text += &line(change, &kinds, verdicts);
    }
    text
}

/// The most common result, and below it each other one with the kinds that have it.
fn line(title: &str, kinds: &[&str], results: impl Iterator<Item = String>) -> String {
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for (result, kind) in results.zip(kinds) {
        match groups.iter_mut().find(|group| group.0 == result) {
            Some(group) => group.1.push(kind),
            None => groups.push((result, vec![kind])),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.1.len()));
    let mut text = format!("{title}: {}\n", groups[0].0);
    for (result, kinds) in &groups[1..] {
        text += &format!("    {}: {result}\n", kinds.join(", "));
    }
    text
}
