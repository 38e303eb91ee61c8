//! An answer waits until the test has acted on the one before, however that one was delayed.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::repeat::Threads;
use crate::adapters::Adapter;
use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::{Reply, Step};
use crate::support::upstream::Upstream;

const ADAPTERS: [Adapter; 2] = [Adapter::Middleware, Adapter::Client];

/// Asks for each path from a task of its own, and gives the paths in the order they were answered.
async fn in_tasks(http: Http, api: &Upstream, paths: &[String]) -> Vec<String> {
    let mut tasks = JoinSet::new();
    for path in paths.iter().cloned() {
        let request = http.get(api.url(&path));
        tasks.spawn(request.text().map(|_| path));
    }
    tasks.join_all().await
}

/// To the library, a thread that is at work looks like one that waits for a core.
#[cfg(target_os = "linux")]
#[test]
fn a_caller_that_is_slower_than_the_pause_still_acts_first() {
    use std::time::Instant;

    use crate::support::reply::Gate;

    for adapter in ADAPTERS {
        let has_second = Gate::new();
        let has_acted = Gate::new();
        let api = Upstream::start({
            let has_acted = has_acted.clone();
            move |seen| {
                if seen.target == "/first" {
                    return Reply::text("first").behind(&has_second);
                }
                has_second.open();
                Reply::text("second").behind(&has_acted)
            }
        });
        let program = async |http: Http| {
            let second = http.get(api.url("/second")).text();
            let second = tokio::spawn(second.map(|_| Instant::now()));
            http.get(api.url("/first")).text().await;
            let start = Instant::now();
            while start.elapsed() < Duration::from_millis(35) {
                std::hint::spin_loop();
            }
            let first = Instant::now();
            has_acted.open();
            first < second.await.unwrap()
        };
        assert!(Rig::new(adapter).replays_alike(Threads::Several, 3, program));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_worker_that_has_had_long_work_is_waited_for_again() {
    use std::time::Instant;

    fn work(millis: u64) {
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(millis) {
            std::hint::spin_loop();
        }
    }

    let api = Upstream::start(|seen| Reply::text("done").after(seen.target[1..].parse().unwrap()));
    let program = async |http: Http| {
        let call = |path: &str, millis| http.get(api.url(path)).text().map(move |_| work(millis));
        let warm_up = [("/10", 300), ("/11", 300), ("/12", 300), ("/13", 0)]
            .map(|(path, millis)| tokio::spawn(call(path, millis)));
        futures_util::future::join_all(warm_up).await;
        let ends = [("/20", 20), ("/200", 0)]
            .map(|(path, millis)| tokio::spawn(call(path, millis).map(|()| Instant::now())));
        let [first, second] = ends;
        first.await.unwrap() < second.await.unwrap()
    };
    assert!(Rig::new(Adapter::Client).replays_alike(Threads::Several, 1, program));
}

#[test]
fn the_end_of_a_stream_that_wins_a_race_by_a_hair_wins_it_again() {
    let api = Upstream::start(|seen| {
        let (kind, delay) = seen.target[1..].split_once('/').unwrap();
        let pause = Duration::from_micros(delay.parse().unwrap());
        let reply = Reply::stream("text/event-stream").chunk("data: 1\n\n");
        let reply = reply.then(Step::Sleep(Duration::from_millis(80) + pause));
        reply.chunk(format!("data: {kind}\n\n")).end()
    });
    for adapter in ADAPTERS {
        for delay in [0, 100, 300] {
            let paths = [format!("/a/{delay}"), "/b/0".into(), "/c/0".into()];
            let program = async |http| in_tasks(http, &api, &paths).await;
            let order = Rig::new(adapter).replays_alike(Threads::Several, 1, program);
            assert_eq!(order.len(), paths.len());
        }
    }
}

#[test]
fn answers_that_queue_for_long_keep_their_order() {
    let paths: Vec<_> = (0..15).map(|number| format!("/{number}")).collect();
    for adapter in ADAPTERS {
        let api = Upstream::start(|_| Reply::text("done").after(50));
        let program = async |http| in_tasks(http, &api, &paths).await;
        let order = Rig::new(adapter).replays_alike(Threads::Several, 1, program);
        assert_eq!(order.len(), paths.len());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn sixty_spawned_calls_finish_in_their_recorded_order() {
    let paths: Vec<_> = (0..60).map(|number| format!("/{number}")).collect();
    let replays = std::env::var("CROWD_REPLAYS").map_or(2, |own| own.parse().unwrap());
    for adapter in ADAPTERS {
        let api = Upstream::start(|_| Reply::text("done").after(fastrand::u64(..60)));
        let program = async |http| in_tasks(http, &api, &paths).await;
        let order = Rig::new(adapter).replays_alike(Threads::Several, replays, program);
        assert_eq!(order.len(), paths.len());
    }
}

/// Servers on random ports that are asked the same are told apart by this. tokio does not promise it.
#[tokio::test(flavor = "multi_thread")]
async fn tokio_numbers_its_tasks_in_the_order_of_their_spawning() {
    let number = |_| {
        tokio::spawn(async {})
            .id()
            .to_string()
            .parse::<u64>()
            .unwrap()
    };
    assert!((0..1000).map(number).is_sorted());
}
