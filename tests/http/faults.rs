//! The marked 500 that every fault becomes.

use replay_runtime::{BrokerBuilder, ErrorKind, Mode, Request, Response, Stub};

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::text::assert_mentions;
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_swallowed_miss_is_a_marked_500_and_fails_the_run,
    a_replay_opens_no_connection_even_on_a_miss,
    a_missed_head_request_is_marked_too,
    a_recorded_500_is_not_marked,
    other_faults_name_their_own_kind,
    a_guard_refuses_before_anything_is_sent,
    a_stub_answers_before_the_upstream_and_the_cassette,
);

async fn a_swallowed_miss_is_a_marked_500_and_fails_the_run(rig: Rig) {
    let api = Upstream::counter();
    let known = async |http: &Http| http.get(api.url("/known")).text().await;
    rig.record(known).await;
    let calls = async |http: &Http| {
        (
            known(http).await,
            http.get(api.url("/unknown")).answer().await,
        )
    };
    let ((_, miss), report) = rig.fails(Mode::Replay, ErrorKind::Miss, calls).await;
    miss.assert_fault("miss");
    miss.assert_length_fits();
    for text in [miss.text(), &report] {
        assert_mentions(text, &["shop::checkout", "GET", "/unknown", "RECORD="]);
    }
}

async fn a_replay_opens_no_connection_even_on_a_miss(rig: Rig) {
    let recorded = Upstream::counter();
    let watching = Upstream::counter();
    rig.record(async |http| http.get(recorded.url("/hit")).text().await)
        .await;
    rig.fails(Mode::Replay, ErrorKind::Miss, async |http| {
        assert_eq!(http.get(watching.url("/hit")).text().await, "1");
        http.get(watching.url("/hit"))
            .answer()
            .await
            .assert_fault("miss");
        http.post(watching.url("/miss"))
            .body("x")
            .answer()
            .await
            .assert_fault("miss");
        http.get(watching.url("/miss").replace("http:", "https:"))
            .answer()
            .await
            .assert_fault("miss");
    })
    .await;

    // Connections are accepted in order, so once this one is answered any earlier one has been
    // counted.
    rig.fresh()
        .record(async |http| http.get(watching.url("/last")).text().await)
        .await;
    assert_eq!(watching.connections(), 1);
}

async fn a_missed_head_request_is_marked_too(rig: Rig) {
    let api = Upstream::counter();
    rig.record(async |http| http.get(api.url("/a")).text().await)
        .await;
    let (miss, _) = rig
        .fails(Mode::Replay, ErrorKind::Miss, async |http| {
            http.head(api.url("/a")).answer().await
        })
        .await;
    miss.assert_fault("miss");
}

async fn a_recorded_500_is_not_marked(rig: Rig) {
    let api = Upstream::start(|_| Reply::status(500).body("oops"));
    let answer = rig
        .round_trip(&api, async |http| http.get(api.url("/")).answer().await)
        .await;
    assert_eq!(
        (
            answer.status,
            answer.header("x-cassette-error"),
            answer.text()
        ),
        (500, None, "oops")
    );
}

async fn other_faults_name_their_own_kind(rig: Rig) {
    let api = Upstream::start(|_| Reply::json("{}"));
    let second = async |http: &Http| http.get(api.url("/second")).answer().await;
    rig.record(async |http| (http.get(api.url("/first")).text().await, second(http).await))
        .await;

    type Configure = fn(BrokerBuilder) -> BrokerBuilder;
    let faults: [(Configure, _, _); 4] = [
        (
            |b| b.drop(["$.debug"]),
            ErrorKind::PolicyMismatch,
            "policy-mismatch",
        ),
        (
            |b| b.version("2"),
            ErrorKind::VersionMismatch,
            "version-mismatch",
        ),
        (|b| b.ordered(true), ErrorKind::OutOfOrder, "out-of-order"),
        (|b| b.max_calls(0), ErrorKind::Admission, "admission"),
    ];
    for (configure, kind, name) in faults {
        rig.with(configure)
            .fails(Mode::Replay, kind, second)
            .await
            .0
            .assert_fault(name);
    }
}

async fn a_guard_refuses_before_anything_is_sent(rig: Rig) {
    let api = Upstream::counter();
    let delete = async |http: &Http| http.delete(api.url("/all")).answer().await;
    let (refusal, _) = rig
        .with(|b| b.read_only(true))
        .fails(Mode::Record, ErrorKind::Admission, delete)
        .await;
    refusal.assert_fault("admission");
    assert_eq!(api.connections(), 0);
    assert!(rig.tape.is_blank());
}

async fn a_stub_answers_before_the_upstream_and_the_cassette(rig: Rig) {
    let api = Upstream::counter();
    for mode in [Mode::Record, Mode::Replay] {
        let broker = rig.tape.broker(mode);
        let busy = Response::new()
            .with_status(429)
            .with_header("retry-after", "1")
            .with_chunk("busy");
        broker.stub(Stub::new(|request: &Request| request.target().ends_with("/v"), busy).times(1));
        let http = rig.adapter.connect(&broker);
        let first = http.get(api.url("/v")).answer().await;
        assert_eq!(
            (first.status, first.header("retry-after"), first.text()),
            (429, Some("1"), "busy")
        );
        assert_eq!(http.get(api.url("/v")).text().await, "1");
        broker.finish().unwrap();
    }
    assert_eq!(rig.tape.cassette().entries().len(), 1);
}
