//! Running one program again and again, each time on a runtime of its own, as `#[cassette]` does.

use std::fmt::Debug;
use std::time::Duration;

use replay_runtime::{Error, Mode, Outcome};
use tokio::runtime::Builder;

use crate::rig::{Http, Rig, count};

#[derive(Clone, Copy, Debug)]
pub enum Threads {
    One,
    Several,
}

impl Rig {
    /// The runtime, and with it every task, is gone before the verdict.
    pub fn run_on<T>(
        &self,
        threads: Threads,
        mode: Mode,
        program: impl AsyncFn(Http) -> T,
    ) -> (T, Result<Outcome, Error>) {
        let mut builder = match threads {
            Threads::One => Builder::new_current_thread(),
            Threads::Several => Builder::new_multi_thread(),
        };
        let runtime = builder.worker_threads(3).enable_all().build().unwrap();
        let broker = self.tape.broker(mode);
        let seen = runtime.block_on(async {
            let program = program(self.adapter.connect(&broker));
            let ending = tokio::time::timeout(Duration::from_secs(50), program).await;
            ending.expect("the program hung")
        });
        drop(runtime);
        (seen, broker.finish())
    }

    /// Records once. Each replay must then see the same.
    #[track_caller]
    pub fn replays_alike<T: Debug + PartialEq>(
        &self,
        threads: Threads,
        replays: usize,
        program: impl AsyncFn(Http) -> T,
    ) -> T {
        let (live, verdict) = self.run_on(threads, Mode::Record, &program);
        verdict.unwrap();
        for _ in 0..replays {
            let (replayed, verdict) = self.run_on(threads, Mode::Replay, &program);
            let file = self.tape.text();
            verdict.unwrap_or_else(|error| panic!("{threads:?}: {error}\n{file}"));
            assert_eq!(replayed, live, "{threads:?}: {file}");
        }
        live
    }

    /// On both kinds of runtime, a program gives `expected`, replays, and records to the same file.
    #[track_caller]
    pub fn is_steady<T: Debug + PartialEq>(&self, expected: T, program: impl AsyncFn(Http) -> T) {
        for threads in [Threads::One, Threads::Several] {
            let rig = self.fresh();
            let live = rig.replays_alike(threads, count("REPLAYS", 3), &program);
            assert_eq!(live, expected);
            let file = rig.tape.text();
            for _ in 0..count("RECORDINGS", 1) {
                rig.run_on(threads, Mode::Record, &program).1.unwrap();
                assert_eq!(rig.tape.text(), file, "{threads:?}");
            }
        }
    }
}
