//! Protobuf has no fields in the tree, but reports show what changed in it.

use replay_runtime::{ErrorKind, Mode, Settings};

use crate::support::bodies::{envelope, miss};
use crate::support::messages::{get, plain, typed, upload};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::github;

const GRPC: &str = "application/grpc";

fn field(number: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [&[number << 3 | 2, content.len() as u8], content].concat()
}

#[test]
fn a_miss_shows_the_changed_fields_by_number() {
    let put = |value: &str, seconds: u8| {
        let message = [field(1, field(2, value)), vec![0x18, seconds]].concat();
        upload("/", GRPC, envelope(0, message))
    };
    let report = miss(&Tape::new(), put("tea", 30), put("cocoa", 60));
    assert_mentions(&report, &["field 1.2: tea → cocoa", "field 3: 30 → 60"]);
    assert_omits(report, &["ignore ="]);
}

#[test]
fn a_miss_hides_a_token_in_a_field() {
    let send = |text: &str| upload("/", "application/x-protobuf", field(1, text));
    let report = miss(&Tape::new(), send("none"), send(&github(1)));
    assert_mentions(&report, &["field 1: none → REDACTED"]);
    assert_omits(report, &[&github(1)]);
}

#[test]
fn a_diff_names_the_message_of_a_stream_that_changed() {
    let cassette = |last: &str| {
        let stream = [envelope(0, field(1, "a")), envelope(0, field(1, last))];
        recorded([(get("/"), typed(GRPC, stream.concat()))]).cassette()
    };
    let changes = cassette("b").diff(&cassette("c"), &Settings::default());
    let changes: Vec<_> = changes.iter().map(ToString::to_string).collect();
    assert_eq!(changes, ["message 2, field 1: b → c"]);
}

#[test]
fn a_word_that_may_be_the_password_itself_is_not_shown() {
    let login = [field(1, "root"), field(2, "mydbpassword")].concat();
    let call = (upload("/", GRPC, envelope(0, login)), plain("ok"));
    let report = Tape::new().play(Mode::Record, [call]);
    let report = report.failed(ErrorKind::Secret);
    assert_mentions(&report, &["`…password`"]);
    assert_omits(report, &["mydb"]);
}
