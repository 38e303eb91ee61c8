//! Transport failures are recorded outcomes.

use std::time::Duration;

use replay_runtime::TransportErrorKind::{Cancelled, CutShort, Refused, Reset, TimedOut};
use reqwest_middleware::{Error, RequestBuilder};

use crate::adapters::Adapter;
use crate::answer::read_rest;
use crate::rig::{Http, Rig};
use crate::support::reply::{Reply, Step};
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_retry_loop_takes_the_same_path_in_replay,
    a_reset_before_the_response_replays_as_a_failure,
    a_stream_that_is_cut_gives_its_events_and_then_an_error,
    a_refused_call_gives_the_same_file_on_any_port,
);
through!([middleware]: a_timeout_and_a_refusal_are_real_reqwest_errors_and_do_not_wait);

/// Long enough for the request to arrive on a busy machine.
const PATIENCE: Duration = Duration::from_secs(1);

/// What retry code can tell about one attempt.
async fn attempt(request: RequestBuilder) -> String {
    match request.send().await {
        Ok(response) => {
            let status = response.status().as_u16();
            let (chunks, ended) = read_rest(response).await;
            format!(
                "{status} {} {}",
                String::from_utf8(chunks.concat()).unwrap(),
                if ended { "end" } else { "cut" }
            )
        }
        Err(Error::Middleware(error)) if error.is::<tokio::time::error::Elapsed>() => {
            "timeout".into()
        }
        Err(error) if error.is_timeout() => "timeout".into(),
        Err(error) if error.is_connect() => "no connection".into(),
        Err(_) => "failed".into(),
    }
}

fn failures(rig: &Rig) -> Vec<Option<replay_runtime::TransportErrorKind>> {
    rig.tape
        .cassette()
        .entries()
        .iter()
        .map(|entry| entry.response().error().map(|error| error.kind()))
        .collect()
}

async fn a_retry_loop_takes_the_same_path_in_replay(rig: Rig) {
    let api = Upstream::refusing(|seen| match seen.index {
        0 => Reply::ok()
            .header("Content-Length", 20)
            .unframed()
            .write("part")
            .then(Step::Close),
        1 => Reply::nothing().hang(),
        _ => Reply::text("whole"),
    });
    let retries = async |http: &Http| {
        let get = || http.get(api.url("/flaky"));
        let refused = attempt(get()).await;
        api.open();
        [
            refused,
            attempt(get()).await,
            attempt(get().timeout(PATIENCE)).await,
            attempt(get()).await,
        ]
    };
    let path = rig.round_trip(&api, retries).await;
    let sees_reqwests_errors = rig.adapter == Adapter::Middleware;
    let (refused, gave_up) = if sees_reqwests_errors {
        ("no connection", TimedOut)
    } else {
        ("failed", Cancelled)
    };
    assert_eq!(path, [refused, "200 part cut", "timeout", "200 whole end"]);
    assert_eq!(
        failures(&rig),
        [Some(Refused), Some(CutShort), Some(gave_up), None]
    );
}

async fn a_reset_before_the_response_replays_as_a_failure(rig: Rig) {
    let api = Upstream::start(|_| Reply::nothing().then(Step::Reset));
    assert_eq!(
        rig.round_trip(&api, async |http| attempt(http.post(api.url("/"))).await)
            .await,
        "failed"
    );
    assert_eq!(failures(&rig), [Some(Reset)]);
}

async fn a_stream_that_is_cut_gives_its_events_and_then_an_error(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::stream("text/event-stream")
            .chunk("data: 1\n\ndata: ha")
            .then(Step::Close)
    });
    let seen = rig
        .round_trip(&api, async |http| attempt(http.get(api.url("/"))).await)
        .await;
    assert_eq!(seen, "200 data: 1\n\ndata: ha cut");
    assert_eq!(failures(&rig), [Some(CutShort)]);
}

async fn a_refused_call_gives_the_same_file_on_any_port(rig: Rig) {
    let recordings = [rig.fresh(), rig].map(|rig| (rig, Upstream::refusing(|_| Reply::nothing())));
    for (rig, api) in &recordings {
        rig.record(async |http| attempt(http.get(api.url("/"))).await)
            .await;
        assert_eq!(failures(rig), [Some(Refused)]);
    }
    assert_eq!(recordings[0].0.tape.text(), recordings[1].0.tape.text());
}

async fn a_timeout_and_a_refusal_are_real_reqwest_errors_and_do_not_wait(rig: Rig) {
    let api = Upstream::refusing(|_| Reply::nothing().hang());
    let both = async |http: &Http, patience| {
        let refused = http.get(api.url("/")).send().await.unwrap_err();
        api.open();
        let timed_out = http
            .get(api.url("/"))
            .timeout(patience)
            .send()
            .await
            .unwrap_err();
        assert!(
            matches!(&refused, Error::Reqwest(error) if error.is_connect() && !error.is_timeout()),
            "{refused:?}"
        );
        assert!(
            matches!(&timed_out, Error::Reqwest(error) if error.is_timeout()),
            "{timed_out:?}"
        );
    };
    rig.record(async |http| both(http, Duration::from_millis(200)).await)
        .await;
    rig.replay(async |http| both(http, Duration::from_secs(86_400)).await)
        .await;
}
