//! Modes, and what a run leaves in the cassette.

use std::time::Duration;

use replay_runtime::{ErrorKind, Mode};

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::text::assert_mentions;
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_recorded_call_replays_without_the_upstream,
    a_call_that_is_no_longer_made_fails_and_is_listed,
    a_run_that_never_finishes_keeps_the_old_cassette,
    recording_again_replaces_the_answer,
    dates_request_ids_and_latency_do_not_reach_the_file,
    other_rate_limits_and_another_order_leave_the_file_untouched,
    auto_sends_only_the_misses,
    verify_fails_on_another_status_and_never_writes,
);

async fn a_recorded_call_replays_without_the_upstream(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::status(201)
            .header("X-Colour", "teal")
            .json(r#"{"id":7}"#)
    });
    let order = async |http: &Http| {
        http.put(api.url("/a?b=c"))
            .header("x-note", "hi")
            .body("d")
            .answer()
            .await
    };
    let answer = rig.round_trip(&api, order).await;
    assert_eq!(
        (answer.status, answer.header("x-colour"), answer.text()),
        (201, Some("teal"), r#"{"id":7}"#)
    );

    let [seen] = &api.seen()[..] else {
        panic!("{:?}", api.seen())
    };
    assert_eq!(
        (&*seen.method, &*seen.target, &*seen.body),
        ("PUT", "/a?b=c", &b"d"[..])
    );
    assert_eq!(
        (seen.header("x-note"), seen.header("host")),
        (Some("hi"), Some(&*api.address().to_string()))
    );
}

async fn a_call_that_is_no_longer_made_fails_and_is_listed(rig: Rig) {
    let api = Upstream::counter();
    let order = async |http: &Http| http.post(api.url("/order")).text().await;
    rig.record(async |http| {
        (
            order(http).await,
            http.post(api.url("/receipt")).text().await,
        )
    })
    .await;
    let (_, report) = rig.fails(Mode::Replay, ErrorKind::Unused, order).await;
    assert_mentions(report, &["POST", "/receipt"]);
}

async fn a_run_that_never_finishes_keeps_the_old_cassette(rig: Rig) {
    let api =
        Upstream::start(|seen| Reply::status(if seen.index == 0 { 200 } else { 401 }).body(""));
    rig.record(async |http| http.get(api.url("/v")).text().await)
        .await;
    let before = rig.tape.text();

    let broker = rig.tape.broker(Mode::Record);
    assert_eq!(
        rig.adapter
            .connect(&broker)
            .get(api.url("/v"))
            .answer()
            .await
            .status,
        401
    );
    drop(broker);
    assert_eq!(rig.tape.text(), before);
}

async fn recording_again_replaces_the_answer(rig: Rig) {
    let api = Upstream::counter();
    let version = async |http: &Http| http.get(api.url("/v")).text().await;
    assert_eq!(
        [
            rig.record(version).await,
            rig.record(version).await,
            rig.replay(version).await
        ],
        ["1", "2", "2"]
    );
    assert_eq!(rig.tape.cassette().entries().len(), 1);
}

async fn dates_request_ids_and_latency_do_not_reach_the_file(rig: Rig) {
    let api = Upstream::start(|seen| {
        std::thread::sleep(Duration::from_millis(20) * seen.index as u32);
        let date = format!("Mon, 02 Mar 2026 10:00:0{} GMT", seen.index);
        Reply::ok()
            .header("Date", date)
            .header("X-Request-Id", format!("req-{}", seen.index))
            .json("{}")
    });
    let get = async |http: &Http| http.get(api.url("/v")).answer().await;
    let other = rig.fresh();
    rig.record(get).await;
    assert_eq!(
        other.record(get).await.header("x-request-id"),
        Some("req-1"),
        "real while recording"
    );
    assert_eq!(rig.tape.text(), other.tape.text());

    let replayed = rig.replay(get).await;
    assert!(replayed.header("x-request-id").is_some());
    assert!(
        replayed.header("date").unwrap().ends_with(" GMT"),
        "{replayed:?}"
    );
}

async fn other_rate_limits_and_another_order_leave_the_file_untouched(rig: Rig) {
    let api = Upstream::start(|seen| {
        Reply::ok()
            .header("X-RateLimit-Remaining", 100 - seen.index)
            .body(&seen.target)
    });
    let both = async |http: &Http, [a, b]: [&str; 2]| {
        (
            http.get(api.url(a)).text().await,
            http.get(api.url(b)).text().await,
        )
    };
    rig.record(async |http| both(http, ["/a", "/b"]).await)
        .await;
    let before = rig.tape.text();
    let (_, outcome) = rig
        .run(Mode::Record, async |http| both(http, ["/b", "/a"]).await)
        .await;
    assert!(!outcome.unwrap().saved());
    assert_eq!(rig.tape.text(), before);
}

async fn auto_sends_only_the_misses(rig: Rig) {
    let api = Upstream::counter();
    let old = async |http: &Http| http.get(api.url("/old")).text().await;
    let both = async |http: &Http| [old(http).await, http.get(api.url("/new")).text().await];
    rig.record(old).await;
    assert_eq!(rig.passes(Mode::Auto, both).await, ["1", "2"]);
    assert_eq!(rig.replay(both).await, ["1", "2"]);
    assert_eq!(api.seen().len(), 2);
}

async fn verify_fails_on_another_status_and_never_writes(rig: Rig) {
    let api = Upstream::start(|seen| {
        Reply::status(if seen.index < 2 { 200 } else { 410 })
            .json(format!(r#"{{"stock":{}}}"#, seen.index))
    });
    let stock = async |http: &Http| http.get(api.url("/stock")).answer().await;
    rig.record(stock).await;
    let before = rig.tape.text();

    let (_, outcome) = rig.run(Mode::Verify, stock).await;
    assert_mentions(outcome.unwrap(), &["$.stock"]);
    let (_, report) = rig.fails(Mode::Verify, ErrorKind::Drift, stock).await;
    assert_mentions(report, &["200", "410"]);
    assert_eq!(rig.tape.text(), before);
}
