//! `#[cassette]` and `#[replayable]` as they are meant to be used. Their compile errors are in `tests/misuse`.

#[path = "../../examples/support/api.rs"]
mod api;
mod attributes;
mod cases;
#[path = "../workflow/child.rs"]
#[expect(dead_code, reason = "no child of this binary is meant to fail")]
mod child;
mod lints;
mod options;
mod recording;
mod replayable;

use replay_runtime::{Broker, Mode, call};

/// A call that panics if it reaches no cassette, or goes live in replay.
fn double(number: u32) -> u32 {
    let replaying = Broker::current().is_some_and(|broker| broker.mode() == Mode::Replay);
    call("double", &number, || {
        assert!(!replaying);
        number * 2
    })
}

/// The same from a task, which finds its cassette only through the test's runtime.
async fn double_in_a_task(number: u32) -> u32 {
    tokio::spawn(async move { double(number) }).await.unwrap()
}
