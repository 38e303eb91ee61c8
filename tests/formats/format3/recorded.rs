//! Each file of `tests/frozen/format3/recorded` answers its subject, and no change of it.

use std::fs;
use std::process::Command;

use replay_runtime::{Mode, call};
use rstest::rstest;
use tempfile::TempDir;

use crate::child::{Expect, tests_in};
use crate::support::tape::Tape;
use crate::support::upstream::Upstream;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/format3/recorded");

const MISS: &str = "cassette miss";

/// No variable names a server or holds a password, unless the cassette sets it.
fn replay(package: &TempDir, subject: &str) -> Command {
    let mut command = tests_in(package.path(), &format!("format3::subjects::{subject}"));
    command.args(["--exact", "--ignored"]);
    command.env("CASSETTE_DIR", FOLDER);
    command
}

/// Each change comes with a part of its report.
#[rstest]
#[case("values::shapes", &[("sign", MISS), ("unit", MISS), ("word", MISS), ("id", MISS)])]
#[case("values::streamed", &[("id", MISS)])]
#[case("values::racing", &[("early", "out of order")])]
#[case("values::accepted", &[("older", MISS)])]
#[case("postgres::session", &[("setting", "app.tenant=7"), ("table", "another connection")])]
#[case("postgres::transactions", &[("outside", MISS)])]
#[case("postgres::columns", &[("name", MISS), ("copy", MISS)])]
#[case("postgres::deadline", &[])]
#[case("postgres::ended_session", &[])]
#[case("redis::two_servers", &[("server", "another server"), ("login", "password")])]
#[case("redis::wrong_password", &[])]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "lettre asks the system for its roots"
)]
#[case("mail::multipart", &[("token", MISS), ("attachment", MISS), ("login", "password")])]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "lettre asks the system for its roots"
)]
#[case("mail::refusals", &[("recipient", MISS)])]
fn it_replays_and_each_change_fails(#[case] subject: &str, #[case] changes: &[(&str, &str)]) {
    let package = tempfile::tempdir().unwrap();
    replay(&package, subject).passes();
    for (change, report) in changes {
        let log = replay(&package, subject).env("CHANGE", change).fails();
        log.says(report);
    }
}

/// Today each address has a healthy server, so only the cassette can be the cause of a failure.
#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "reqwest asks the system for its roots"
)]
fn the_network_is_as_it_was() {
    let package = tempfile::tempdir().unwrap();
    let names = ["CLOSED", "OPEN", "EXPIRED", "UNTRUSTED", "HTTP2", "LEAVING"];
    let servers = names.map(|name| (name, Upstream::counter()));
    let mut command = replay(&package, "network::conditions");
    for (name, server) in &servers {
        command.env(name, server.address().to_string());
    }
    command.passes();
    let log = command.env("CHANGE", "host").fails();
    log.says("x-cassette-host");
    assert!(servers.iter().all(|own| own.1.connections() == 0));
}

#[test]
fn an_accepted_entry_is_marked_until_it_is_recorded_again() {
    let tape = Tape::new().holding(fs::read(format!("{FOLDER}/values/accepted.json")).unwrap());
    let marks = || {
        Vec::from_iter(
            tape.cassette()
                .entries()
                .iter()
                .map(|own| own.is_accepted()),
        )
    };
    let calls = || {
        call("complete", "Name a tea. Be brief.", || "Sencha".to_owned());
        call("balance", &(), || 7);
    };
    assert_eq!(marks(), [true]);
    tape.passing(Mode::Auto, calls);
    assert_eq!(marks(), [true, false]);
    tape.passing(Mode::Record, calls);
    assert_eq!(marks(), [false, false]);
}
