//! Results that are too large to store.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::Fake;
use crate::rig::{connect, message, start_for};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

#[rstest]
#[tokio::test]
async fn a_result_over_the_limit_fails_the_test(#[values(1, 140)] rows: usize) {
    let fake = Fake::start(move |_| vec!["x".repeat(140_000_000 / rows); rows]);
    let tape = Tape::new();
    let broker = tape.broker(Mode::Record);
    let client = connect(&start_for(&broker, &fake.url())).await;
    let error = client.batch_execute("TABLE exports").await.unwrap_err();
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Limit);
    assert_mentions(message(&error), &["limit of 128 MiB"]);
    assert!(tape.is_blank());
}
