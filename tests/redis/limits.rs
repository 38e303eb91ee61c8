//! Replies that are too large to store.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::Fake;
use crate::rig::{failed, run, sending};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

#[rstest]
fn a_reply_over_the_limit_fails_the_test(
    #[values("GET export", "INFO", "SUBSCRIBE exports", "SCRIPT EXISTS 0123")] command: &str,
) {
    let fake = Fake::answering("$140000000\r\n");
    let tape = Tape::new();
    let recorded = run(&tape, Mode::Record, &fake.url(), sending(command));
    let (_, report) = failed(ErrorKind::Limit, recorded);
    assert_mentions(report, &["limit of 128 MiB"]);
    assert!(tape.is_blank());
}
