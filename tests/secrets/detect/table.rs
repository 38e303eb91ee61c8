//! Model-labelled tables of ordinary documents and of secrets, in the shapes that well-known APIs
//! use. They were written without sight of the rules.

use std::collections::BTreeSet;

use replay_runtime::{Cassette, ErrorKind, Settings};

use crate::support::rows::{Row, rows};
use crate::support::text::holds;

/// Whether a row is handled rightly: ordinary data is left alone, and a secret is not stored.
pub fn is_right(row: &Row) -> bool {
    let call = (row.request.clone(), row.response.clone());
    let (cassette, replaced) = match Cassette::from_exchanges([call], &Settings::default()) {
        Ok(recorded) => recorded,
        Err(error) => return row.secret.is_some() && error.kind() == ErrorKind::Secret,
    };
    assert_eq!(cassette.check(&Settings::default()), [], "{}", row.name);
    let Some(secret) = &row.secret else {
        return replaced.is_empty();
    };
    let entry = &cassette.entries()[0];
    let request = entry.request().unwrap();
    let mut stored = [
        request.target().as_bytes(),
        request.body(),
        &entry.response().body(),
    ]
    .concat();
    for headers in [request.headers(), entry.response().headers()] {
        stored.extend(headers.iter().flat_map(|(_, value)| value));
    }
    // A secret in base64 is not there as it is, so something must also have been replaced.
    let is_dropped = holds(row.request.target(), secret)
        || row
            .request
            .headers()
            .iter()
            .any(|(_, value)| holds(value, secret));
    !holds(stored, secret) && (is_dropped || !replaced.is_empty())
}

fn assert_wrong_rows(table: &str, expected: &[&str]) {
    let mut wrong = BTreeSet::new();
    for seed in 0..5 {
        let rows = rows(table, seed).into_iter();
        wrong.extend(rows.filter(|row| !is_right(row)).map(|row| row.name));
    }
    assert_eq!(Vec::from_iter(wrong), expected);
}

#[test]
fn ordinary_documents_are_stored_unchanged() {
    assert_wrong_rows(include_str!("tables/ordinary.jsonl"), &[]);
}

#[test]
fn secrets_are_replaced_or_refused() {
    assert_wrong_rows(include_str!("tables/secrets.jsonl"), &[]);
}
