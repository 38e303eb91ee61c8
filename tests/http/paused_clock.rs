//! `http::client()` under tokio's paused clock, which jumps whenever its runtime is idle.

use std::time::Duration;

use replay_runtime::Mode;
use tokio::time::{Instant, sleep, timeout};

use crate::adapters::Adapter;
use crate::answer::Fetch;
use crate::https::trusting;
use crate::rig::{Http, Rig};
use crate::support::authority::Authority;
use crate::support::reply::Reply;
use crate::support::seen::Seen;
use crate::support::upstream::Upstream;

const HOUR: Duration = Duration::from_secs(3600);

fn job(seen: &Seen) -> Reply {
    Reply::status(if seen.index < 3 { 202 } else { 200 }).body("x".repeat(200_000))
}

#[tokio::test(start_paused = true)]
async fn a_poll_loop_meets_its_deadline_and_skips_its_sleeps() {
    let authority = Authority::new();
    let secure = Upstream::https(authority.certify("127.0.0.1"), job);
    for api in [Upstream::start(job), secure] {
        let poll = async |http: &Http| {
            let start = Instant::now();
            loop {
                let call = http.get(api.url("/job")).send();
                let response = timeout(Duration::from_secs(30), call).await;
                let response = response.expect("the clock jumped").unwrap();
                if response.status() == 200 {
                    let body = timeout(Duration::from_secs(30), response.bytes()).await;
                    assert_eq!(body.expect("the clock jumped").unwrap().len(), 200_000);
                    return start.elapsed().as_secs() / HOUR.as_secs();
                }
                // The response is still open, and unread.
                sleep(HOUR).await;
            }
        };
        let rig = trusting(&Rig::new(Adapter::Client), &authority);
        assert_eq!(rig.round_trip(&api, poll).await, 3);
    }
}

#[tokio::test(start_paused = true)]
async fn calls_that_overlap_all_meet_their_deadline() {
    let api = Upstream::start(|seen| Reply::text(&seen.target));
    let all = async |http: &Http| {
        let calls = (0..8).map(|number| http.get(api.url(&format!("/{number}"))).text());
        let calls = futures_util::future::join_all(calls);
        timeout(Duration::from_secs(30), calls).await.unwrap()
    };
    let rig = Rig::new(Adapter::Client);
    assert_eq!(rig.round_trip(&api, all).await[7], "/7");
}

#[tokio::test(start_paused = true)]
async fn a_timeout_still_fires_and_replays_without_its_wait() {
    let api = Upstream::start(|_| Reply::nothing().hang());
    let rig = Rig::new(Adapter::Client);
    for (mode, patience) in [(Mode::Record, Duration::from_secs(2)), (Mode::Replay, HOUR)] {
        let give_up = async |http: &Http| timeout(patience, http.get(api.url("/")).send()).await;
        assert!(rig.passes(mode, give_up).await.is_err(), "{mode}");
    }
}
