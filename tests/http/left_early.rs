//! Responses that the client leaves before their end.

use std::time::Duration;

use futures_util::future::join_all;
use replay_runtime::{Mode, TransportErrorKind};
use tokio::time::timeout;

use crate::answer::read_events;
use crate::rig::{Http, Rig, count};
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_subscription_that_is_read_until_silence_stays_open_in_replay,
    a_stream_that_is_left_at_its_last_event_records_the_same_whenever_it_ends,
    an_endless_stream_records_the_same_wherever_the_listener_had_come_to,
    a_test_that_reads_further_than_before_records_further,
    a_stream_that_has_become_shorter_is_recorded_anew,
    an_unread_body_records_the_same_whenever_it_arrives,
);

const EVENT_STREAM: &str = "text/event-stream";

fn events(count: usize) -> Reply {
    let event = |reply: Reply, number| reply.chunk(format!("data: {number}\n\n"));
    (0..count).fold(Reply::stream(EVENT_STREAM), event)
}

async fn read(http: &Http, api: &Upstream, count: usize) -> String {
    let mut response = http.get(api.url("/")).send().await.unwrap();
    read_events(&mut response, "\n\n", count).await
}

async fn assert_records_the_same(rig: &Rig, calls: impl AsyncFn(&Http) -> String) {
    let live = rig.record(&calls).await;
    let first = rig.tape.text();
    for _ in 0..count("RECORDINGS", 3) {
        rig.record(&calls).await;
        assert_eq!(rig.tape.text(), first);
    }
    for _ in 0..count("REPLAYS", 1) {
        assert_eq!(rig.replay(&calls).await, live);
    }
}

async fn a_subscription_that_is_read_until_silence_stays_open_in_replay(rig: Rig) {
    let api = Upstream::start(|_| events(2).hang());
    let subscribe = async |http: &Http| {
        let mut response = http.get(api.url("/")).send().await.unwrap();
        read_events(&mut response, "\n\n", 2).await;
        let next = timeout(Duration::from_millis(2500), response.chunk()).await;
        assert!(next.is_err(), "{next:?}");
    };
    rig.record(subscribe).await;
    // Each replay waits out the silence, so they run side by side.
    join_all((0..count("REPLAYS", 1)).map(|_| rig.replay(subscribe))).await;
    assert_eq!(api.seen().len(), 1);
    let cassette = rig.tape.cassette();
    let failure = cassette.entries()[0].response().error().unwrap();
    assert_eq!(failure.kind(), TransportErrorKind::Cancelled);
}

async fn a_stream_that_is_left_at_its_last_event_records_the_same_whenever_it_ends(rig: Rig) {
    for ends_at_once_first in [true, false] {
        let api = Upstream::start(move |seen| {
            let ends_at_once = (seen.index % 2 == 0) == ends_at_once_first;
            let delay = Duration::from_millis(if ends_at_once { 0 } else { 60 });
            events(3).pause(delay).end()
        });
        assert_records_the_same(&rig.fresh(), async |http| read(http, &api, 3).await).await;
    }
}

async fn an_endless_stream_records_the_same_wherever_the_listener_had_come_to(rig: Rig) {
    for first_pace in 0..3 {
        let api = Upstream::start(move |seen| {
            let pace = Duration::from_millis([1, 10, 40][(first_pace + seen.index) % 3]);
            let tick =
                |reply: Reply, number| reply.pause(pace).chunk(format!("data: {number}\n\n"));
            (3..2000).fold(events(3), tick).hang()
        });
        assert_records_the_same(&rig.fresh(), async |http| read(http, &api, 3).await).await;
    }
}

async fn a_test_that_reads_further_than_before_records_further(rig: Rig) {
    let api = Upstream::start(|seen| events(3 + seen.index).hang());
    rig.record(async |http| read(http, &api, 3).await).await;
    let four = async |http: &Http| read(http, &api, 4).await;
    assert!(rig.round_trip(&api, four).await.ends_with("data: 3\n\n"));
}

async fn a_stream_that_has_become_shorter_is_recorded_anew(rig: Rig) {
    let api = Upstream::start(|seen| events(3 - seen.index).hang());
    rig.record(async |http| read(http, &api, 3).await).await;
    rig.record(async |http| read(http, &api, 2).await).await;
    assert_eq!(
        rig.tape.cassette().entries()[0].response().chunks().len(),
        2
    );
}

async fn an_unread_body_records_the_same_whenever_it_arrives(rig: Rig) {
    for is_late_first in [true, false] {
        let api = Upstream::start(move |seen| {
            let head = Reply::ok().header("Content-Length", 4).unframed();
            match (seen.index == 0) == is_late_first {
                true => head.hang(),
                false => head.write("body"),
            }
        });
        let rig = rig.fresh();
        let status = async |http: &Http| http.get(api.url("/")).send().await.unwrap().status();
        rig.record(status).await;
        let (_, outcome) = rig.run(Mode::Record, status).await;
        assert!(!outcome.unwrap().saved(), "{}", rig.tape.text());
    }
}
