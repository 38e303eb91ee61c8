//! `#[replayable]`. Each scenario runs twice, to record and to replay, and must give the same both times.

mod asynchronous;
mod errors;
mod matching;
mod nested;
mod results;
mod shapes;

use std::fmt::Debug;

use replay_runtime::{Broker, Error, MemoryStore, Mode};

/// Runs `scenario` under a broker, to its verdict.
fn run<T>(store: &MemoryStore, mode: Mode, scenario: impl FnOnce() -> T) -> Result<T, Error> {
    let broker = Broker::builder(store.clone()).mode(mode).build()?;
    let _entered = broker.enter();
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(scenario));
    broker.finish()?;
    Ok(result.unwrap())
}

/// What `scenario` gives in both modes, and the cassette's text.
#[track_caller]
fn in_both_modes<T: Debug + PartialEq>(scenario: impl Fn() -> T) -> (T, String) {
    let store = MemoryStore::new();
    let recorded = run(&store, Mode::Record, &scenario).unwrap();
    assert_eq!(run(&store, Mode::Replay, &scenario).unwrap(), recorded);
    (
        recorded,
        String::from_utf8(store.bytes().unwrap().into()).unwrap(),
    )
}

/// A builder of the real value, which replay must not run.
fn real<T: Send + 'static>(value: T) -> impl FnOnce() -> T + Send + 'static {
    let mode = Broker::current().unwrap().mode();
    move || {
        assert_ne!(mode, Mode::Replay, "the real value was built in replay");
        value
    }
}
