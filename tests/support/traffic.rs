//! Model-labelled tables of Postgres, Redis, streamed and gRPC traffic, one JSON object a line. They
//! were written without sight of the rules, in six rounds of 150 rows.
//!
//! In any text, `<class:count>` is a random run and `{S}` is the row's `secret`. A row with no
//! `secret` is ordinary data that looks like one.

use std::collections::BTreeMap;

use replay_runtime::{Error, ErrorKind, Outcome};
use serde_json::Value;

use super::tape::Tape;
use super::text::holds;
use super::tokens::shaped;

pub const SECRETS: &str = include_str!("../secrets/detect/tables/traffic_secrets.jsonl");
pub const ORDINARY: &str = include_str!("../secrets/detect/tables/traffic_ordinary.jsonl");

/// What came of recording a row.
pub struct Recording {
    pub tape: Tape,
    pub verdict: Result<Outcome, Error>,
    /// The stored text, if it is stored in pieces.
    pub joined: String,
}

/// Records each row of this kind, and fails unless just the `expected` ones are handled wrongly.
#[track_caller]
pub fn assert_wrong_rows(
    table: &str,
    kind: &str,
    mut record: impl FnMut(&Value) -> Recording,
    expected: &[&str],
) {
    let (mut wrong, mut count) = (BTreeMap::new(), 0);
    for (line, number) in table.lines().zip(0..) {
        let marked: Value = serde_json::from_str(line).unwrap();
        if marked["kind"] != kind {
            continue;
        }
        count += 1;
        let seed = number * 100;
        let secret = marked["secret"].as_str().map(|own| Secret::new(own, seed));
        let quoted = Value::from(secret.as_ref().map_or("", |own| &own.text)).to_string();
        let line = expand(line, seed).replace("{S}", &quoted[1..quoted.len() - 1]);
        let recording = record(&serde_json::from_str(&line).unwrap());
        if let Some(fault) = fault(&recording, &line, secret.as_ref()) {
            wrong.insert(text(&marked["name"]).to_owned(), fault);
        }
    }
    assert!(count > 0, "no row is of the kind {kind}");
    println!("{kind}: {} of {count} are right", count - wrong.len());
    for (name, fault) in &wrong {
        println!("* {name}: {fault}");
    }
    assert_eq!(Vec::from_iter(wrong.keys()), expected);
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn from_hex(digits: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    (0..digits.len()).step_by(2).map(byte).collect()
}

fn expand(line: &str, mut seed: u64) -> String {
    let mut parts = line.split('<');
    let mut expanded = parts.next().unwrap().to_owned();
    for part in parts {
        // Other angle brackets are markup, or SQL.
        let is_run = |run: &str| {
            let count = run.split_once(':').map(|(_, count)| count);
            count.is_some_and(|count| count.parse::<usize>().is_ok())
        };
        seed += 1;
        match part.split_once('>') {
            Some((run, _)) if is_run(run) => expanded += &shaped(&format!("<{part}"), seed),
            _ => expanded.extend(["<", part]),
        }
    }
    expanded
}

struct Secret {
    text: String,
    /// From its first random character to its last.
    random: String,
    shape: String,
}

impl Secret {
    fn new(shape: &str, seed: u64) -> Self {
        let text = shaped(shape, seed);
        let ends = shape.find('<').zip(shape.rsplit_once('>'));
        let random = ends.map_or("", |(start, (_, tail))| {
            &text[start..text.len() - tail.len()]
        });
        let random = random.to_owned();
        let shape = shape.to_owned();
        Self {
            text,
            random,
            shape,
        }
    }

    /// Where it is, or eight random characters in a row, or the bytes that they spell in hex.
    fn position_in(&self, stored: &[u8]) -> Option<usize> {
        let bytes = from_hex(&self.random).unwrap_or_default();
        let parts = self.random.as_bytes().windows(8).chain(bytes.windows(4));
        let parts = parts.filter(|part| !holds(&self.shape, part));
        let mut parts = [self.text.as_bytes()].into_iter().chain(parts);
        parts.find_map(|part| stored.windows(part.len()).position(|own| own == part))
    }
}

fn fault(recording: &Recording, row: &str, secret: Option<&Secret>) -> Option<String> {
    let stored = || [recording.joined.clone().into(), recording.tape.contents()].concat();
    match (&recording.verdict, secret) {
        (Err(error), _) => {
            assert_eq!(error.kind(), ErrorKind::Secret, "{error}");
            assert!(recording.tape.is_blank(), "{error}");
            secret.is_none().then(|| format!("refused: {error}"))
        }
        (Ok(outcome), None) => {
            let report = outcome.to_string();
            let has_placeholder = holds(stored(), "REDACTED") && !row.contains("REDACTED");
            let is_changed = report.contains("replaced") || has_placeholder;
            is_changed.then_some(report)
        }
        (Ok(_), Some(secret)) => {
            let stored = stored();
            let at = secret.position_in(&stored)?;
            let near = &stored[at.saturating_sub(60)..stored.len().min(at + 50)];
            Some(format!("stored in {}", near.escape_ascii()))
        }
    }
}
