//! One adapter and one cassette, and the runs that a test makes with them.

use std::fmt::Debug;

use replay_runtime::{BrokerBuilder, Error, ErrorKind, Mode, Outcome};
use reqwest_middleware::ClientWithMiddleware;

use crate::adapters::Adapter;
use crate::support::tape::Tape;
use crate::support::upstream::Upstream;

pub type Http = ClientWithMiddleware;

/// How often to repeat something. CI raises `REPLAYS`, `RECORDINGS` and `PROGRAMS`.
pub fn count(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap())
}

pub struct Rig {
    pub adapter: Adapter,
    pub tape: Tape,
}

impl Rig {
    pub fn new(adapter: Adapter) -> Self {
        Self {
            adapter,
            tape: Tape::new(),
        }
    }

    /// The same adapter with no cassette yet.
    pub fn fresh(&self) -> Self {
        Self::new(self.adapter)
    }

    /// The same cassette under other settings.
    pub fn with(
        &self,
        configure: impl Fn(BrokerBuilder) -> BrokerBuilder + Send + Sync + 'static,
    ) -> Self {
        Self {
            adapter: self.adapter,
            tape: self.tape.with(configure),
        }
    }

    pub async fn run<T>(
        &self,
        mode: Mode,
        calls: impl AsyncFnOnce(&Http) -> T,
    ) -> (T, Result<Outcome, Error>) {
        let broker = self.tape.broker(mode);
        let seen = calls(&self.adapter.connect(&broker)).await;
        (seen, broker.finish())
    }

    pub async fn passes<T>(&self, mode: Mode, calls: impl AsyncFnOnce(&Http) -> T) -> T {
        let (seen, verdict) = self.run(mode, calls).await;
        verdict.unwrap_or_else(|error| panic!("failed in {mode:?}:\n{error}"));
        seen
    }

    pub async fn record<T>(&self, calls: impl AsyncFnOnce(&Http) -> T) -> T {
        self.passes(Mode::Record, calls).await
    }

    pub async fn replay<T>(&self, calls: impl AsyncFnOnce(&Http) -> T) -> T {
        self.passes(Mode::Replay, calls).await
    }

    /// Gives what the calls saw, and the report of the fault that failed the run.
    pub async fn fails<T>(
        &self,
        mode: Mode,
        kind: ErrorKind,
        calls: impl AsyncFnOnce(&Http) -> T,
    ) -> (T, String) {
        let (seen, verdict) = self.run(mode, calls).await;
        let error = verdict.expect_err("the run passed");
        assert_eq!(error.kind(), kind, "{error}");
        (seen, error.to_string())
    }

    /// Records and replays. The calls must see the same in both, and the replay must leave `api`
    /// alone.
    pub async fn round_trip<T: Debug + PartialEq>(
        &self,
        api: &Upstream,
        calls: impl AsyncFn(&Http) -> T,
    ) -> T {
        let live = self.record(&calls).await;
        let traffic = (api.connections(), api.seen().len());
        for _ in 0..count("REPLAYS", 1) {
            assert_eq!(
                self.replay(&calls).await,
                live,
                "replayed (left) and live (right) differ"
            );
        }
        assert_eq!(
            (api.connections(), api.seen().len()),
            traffic,
            "the replay reached the upstream"
        );
        live
    }
}
