//! Stubs, edited cassettes, and cassettes that another adapter recorded.

use std::time::Duration;

use futures_util::FutureExt;
use replay_runtime::TransportErrorKind::{Refused, Reset, TimedOut};
use replay_runtime::{Broker, ErrorKind, Mode, Response, Stub, TransportError};

use crate::adapters::Adapter;
use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::codings::encode;
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_stubs_length_follows_its_body,
    framing_that_was_edited_in_is_harmless,
    an_interim_status_is_a_fault,
    every_other_adapter_replays_the_cassette,
);
through!([middleware, server, proxy, client]: a_stubbed_timeout_is_a_timeout);

fn stubbed(rig: &Rig, response: Response) -> (Broker, Http) {
    let broker = rig.tape.broker(Mode::Record);
    broker.stub(Stub::new(|_| true, response));
    let http = rig.adapter.connect(&broker);
    (broker, http)
}

async fn a_stubs_length_follows_its_body(rig: Rig) {
    let api = Upstream::counter();
    for (length, chunks) in [
        ("2", &["hello"][..]),
        ("99", &["hello"]),
        ("2", &["hel", "lo"]),
        ("many", &["hello"]),
    ] {
        let head = Response::new().with_header("content-length", length);
        let (_broker, http) = stubbed(
            &rig,
            chunks
                .iter()
                .fold(head, |response, chunk| response.with_chunk(*chunk)),
        );
        let answer = http.get(api.url("/")).answer().await;
        assert_eq!(answer.text(), "hello");
        answer.assert_length_fits();
    }
}

async fn framing_that_was_edited_in_is_harmless(rig: Rig) {
    let api = Upstream::start(|_| Reply::ok().header("X-Note", "n").body("hello"));
    let get = async |http: &Http| http.get(api.url("/")).text().await;
    rig.record(get).await;
    for header in [
        r#""transfer-encoding": "chunked""#,
        r#""transfer-encoding": "gzip""#,
        r#""connection": "upgrade""#,
    ] {
        let edited = Rig {
            tape: rig.tape.edited(r#""x-note": "n""#, header),
            ..rig
        };
        assert_eq!(edited.replay(get).await, "hello", "{header}");
    }
}

async fn an_interim_status_is_a_fault(rig: Rig) {
    let api = Upstream::counter();
    for status in [100, 101, 103] {
        let (broker, http) = stubbed(&rig, Response::new().with_status(status));
        http.get(api.url("/"))
            .answer()
            .await
            .assert_fault("uninspectable");
        assert_eq!(
            broker.finish().unwrap_err().kind(),
            ErrorKind::Uninspectable
        );
    }
}

async fn every_other_adapter_replays_the_cassette(rig: Rig) {
    let api = Upstream::start(|seen| match &*seen.target {
        "/events" => Reply::stream("text/event-stream")
            .chunk("data: 1\n\ndata: 2\n\n")
            .end(),
        _ => Reply::ok()
            .header("Content-Encoding", "gzip")
            .json(encode("gzip", &seen.body)),
    });
    let calls = async |http: &Http| {
        let echo = http
            .post(api.url("/echo?a=1 2"))
            .header("accept-encoding", "gzip")
            .json(&[1, 2])
            .text()
            .await;
        [echo, http.get(api.url("/events")).text().await]
    };
    let live = rig.record(calls).await;
    for adapter in [
        Adapter::Middleware,
        Adapter::Server,
        Adapter::Proxy,
        Adapter::Client,
        Adapter::Layer,
    ] {
        assert_eq!(
            Rig {
                adapter,
                tape: rig.tape.clone()
            }
            .replay(calls)
            .await,
            live,
            "{adapter:?}"
        );
    }
}

async fn a_stubbed_timeout_is_a_timeout(rig: Rig) {
    let api = Upstream::counter();
    for so_far in [
        Response::new(),
        Response::new().with_status(200).with_chunk("part"),
    ] {
        let (_broker, http) = stubbed(&rig, so_far.with_error(TransportError::new(TimedOut, "")));
        let sending = http
            .get(api.url("/"))
            .timeout(Duration::from_millis(300))
            .send();
        let error = async { Ok::<_, reqwest_middleware::Error>(sending.await?.bytes().await?) }
            .await
            .unwrap_err();
        assert!(error.is_timeout(), "{error:?}");
    }
}

/// If it had to wait, a paused clock would jump to the test's next deadline.
#[test]
fn the_middleware_replays_a_failure_at_once_and_with_no_runtime() {
    let api = Upstream::counter();
    for kind in [Refused, Reset, TimedOut] {
        let failure = Response::new().with_error(TransportError::new(kind, ""));
        let (_broker, http) = stubbed(&Rig::new(Adapter::Middleware), failure);
        let error = http
            .get(api.url("/"))
            .send()
            .now_or_never()
            .expect("it had to wait")
            .unwrap_err();
        assert!(error.is_request(), "{error:?}");
        assert_eq!(
            (error.is_connect(), error.is_timeout()),
            (kind == Refused, kind == TimedOut)
        );
    }
}
