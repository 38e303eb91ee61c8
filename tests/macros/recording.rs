//! The other tests of this binary replay. Here they record.

use std::collections::BTreeMap;

use crate::child::{Expect, files_under, tests_in};

#[test]
fn every_test_and_case_records_its_committed_cassette() {
    let package = tempfile::tempdir().unwrap();
    tests_in(package.path(), "")
        .args(["--skip", "recording::"])
        .env("RECORD", "1")
        .passes();

    let recorded = files_under(&package.path().join("tests/cassettes/macros"));
    let committed = files_under("tests/cassettes/macros".as_ref());
    let names = |files: &BTreeMap<String, String>| files.keys().cloned().collect::<Vec<_>>();
    assert_eq!(names(&recorded), names(&committed));
    for (name, text) in recorded {
        assert_eq!(text, committed[&name], "{name}");
    }
}
