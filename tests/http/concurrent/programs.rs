//! Random concurrent programs, against a service with random delays. Whatever one does while
//! recording, it does in replay.

use std::time::Duration;

use fastrand::Rng;
use futures_util::future::{BoxFuture, join_all, select_all, try_join_all};
use futures_util::stream::{self, StreamExt};
use futures_util::{FutureExt, TryFutureExt, TryStreamExt};
use tokio::task::JoinSet;

use super::repeat::Threads;
use crate::adapters::Adapter;
use crate::answer::Fetch;
use crate::rig::{Http, Rig, count};
use crate::support::reply::{Reply, Step};
use crate::support::upstream::Upstream;

#[derive(Clone, Debug)]
enum Program {
    /// Its path tells the service how to answer.
    Call(String),
    /// Stops at the first error.
    Sequence(Vec<Program>),
    Join(Vec<Program>),
    TryJoin(Vec<Program>),
    Select(Vec<Program>),
    /// Runs two at a time, and gives the results in the order they come.
    Window(Vec<Program>),
    /// Spawns each, and waits for all.
    Tasks(Vec<Program>),
    /// Spawns the first, runs the second, and leaves or aborts the first.
    Background {
        task: Box<Program>,
        main: Box<Program>,
        aborts: bool,
    },
}

/// The paths that were answered, or the one that failed.
type Trace = Result<Vec<String>, String>;

type Run = BoxFuture<'static, Trace>;

impl Program {
    fn random(rng: &mut Rng, depth: usize) -> Self {
        if depth == 0 || rng.u8(..5) == 0 {
            let status = if rng.u8(..6) == 0 { 503 } else { 200 };
            return Self::Call(format!("/{status}/{}/{}", rng.u8(5..60), rng.u32(..)));
        }
        let kind = rng.u8(..8);
        let mut parts: Vec<_> = (0..rng.u8(2..4))
            .map(|_| Self::random(rng, depth - 1))
            .collect();
        match kind {
            0 => Self::Sequence(parts),
            1 => Self::Join(parts),
            2 => Self::TryJoin(parts),
            3 => Self::Select(parts),
            4 => Self::Window(parts),
            5 => Self::Tasks(parts),
            _ => Self::Background {
                task: Box::new(parts.remove(0)),
                main: Box::new(parts.remove(0)),
                aborts: kind == 6,
            },
        }
    }

    /// Nothing happens until the result is polled.
    fn run(&self, http: &Http, base: &str) -> Run {
        let start = |program: &Program| program.run(http, base);
        let all = |parts: &[Program]| parts.iter().map(start).collect::<Vec<Run>>();
        match self {
            Self::Call(path) => call(http.clone(), base.to_owned(), path.clone()).boxed(),
            Self::Sequence(parts) => stream::iter(all(parts)).buffered(1).try_concat().boxed(),
            Self::Join(parts) => join_all(all(parts)).map(merged).boxed(),
            Self::TryJoin(parts) => try_join_all(all(parts)).map_ok(|all| all.concat()).boxed(),
            Self::Select(parts) => select_all(all(parts)).map(|first| first.0).boxed(),
            Self::Window(parts) => {
                let window = stream::iter(all(parts)).buffer_unordered(2);
                window.collect().map(merged).boxed()
            }
            Self::Tasks(parts) => tasks(all(parts)).boxed(),
            Self::Background { task, main, aborts } => {
                background(start(task), start(main), *aborts).boxed()
            }
        }
    }
}

async fn call(http: Http, base: String, path: String) -> Trace {
    match http.get(base + &path).answer().await.status {
        200 => Ok(vec![path]),
        _ => Err(path),
    }
}

async fn tasks(runs: Vec<Run>) -> Trace {
    let mut tasks = JoinSet::new();
    for run in runs {
        tasks.spawn(run);
    }
    merged(tasks.join_all().await)
}

async fn background(task: Run, main: Run, aborts: bool) -> Trace {
    let task = tokio::spawn(task);
    let trace = main.await;
    if aborts {
        task.abort();
    }
    trace
}

fn merged(traces: Vec<Trace>) -> Trace {
    let traces: Result<Vec<_>, _> = traces.into_iter().collect();
    Ok(traces?.concat())
}

fn random_programs_replay(adapter: Adapter, threads: Threads) {
    let api = Upstream::start(|seen| {
        let mut numbers = seen.target[1..].split('/');
        let status = numbers.next().unwrap().parse().unwrap();
        let delay = numbers.next().unwrap().parse().unwrap();
        if delay % 4 > 0 {
            return Reply::status(status).body(&seen.target).after(delay);
        }
        let head = Reply::status(status).header("Content-Type", "text/event-stream");
        let pause = || Step::Sleep(Duration::from_millis(delay / 2));
        let first = head.chunked().then(pause()).chunk("data: 1\n\n");
        first.then(pause()).chunk("data: 2\n\n").end()
    });
    for seed in 0..count("PROGRAMS", 8) {
        let program = Program::random(&mut Rng::with_seed(seed as u64), 3);
        println!("seed {seed}: {program:?}");
        let run = async |http: Http| program.run(&http, &api.url("")).await;
        let _ = Rig::new(adapter).replays_alike(threads, 2, run);
    }
}

#[test]
fn through_middleware_on_one_thread() {
    random_programs_replay(Adapter::Middleware, Threads::One);
}

#[test]
fn through_middleware_on_several_threads() {
    random_programs_replay(Adapter::Middleware, Threads::Several);
}

#[test]
fn through_the_client_on_one_thread() {
    random_programs_replay(Adapter::Client, Threads::One);
}

#[test]
fn through_the_client_on_several_threads() {
    random_programs_replay(Adapter::Client, Threads::Several);
}
