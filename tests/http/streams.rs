//! Responses that come an event at a time.

use std::pin::pin;
use std::time::Duration;

use replay_runtime::{Mode, TransportErrorKind};
use tokio::time::timeout;

use crate::answer::{Fetch, read_events, read_rest};
use crate::rig::{Http, Rig};
use crate::support::codings::{decode, encode};
use crate::support::reply::{Gate, Reply};
use crate::support::text::assert_mentions;
use crate::support::upstream::Upstream;

through!(every_adapter:
    an_event_reaches_the_client_before_the_stream_ends,
    a_download_reaches_the_client_while_it_makes_steady_progress,
    events_replay_one_a_chunk_however_the_network_split_them,
    a_last_event_without_its_blank_line_is_kept,
    a_compressed_event_stream_is_readable_in_the_file,
    a_zstd_event_reaches_the_client_before_its_frame_ends,
    an_abandoned_stream_is_incomplete_and_reading_further_is_an_error,
    an_endless_stream_records_what_was_read,
    a_body_that_is_never_read_gives_the_same_file_every_time,
    a_policy_filters_compressed_events_as_they_arrive_in_every_mode,
);

const EVENT_STREAM: &str = "text/event-stream";

async fn an_event_reaches_the_client_before_the_stream_ends(rig: Rig) {
    let acknowledged = Gate::new();
    let api = Upstream::start(move |seen| {
        if seen.target == "/ack" {
            acknowledged.open();
            return Reply::text("thanks");
        }
        Reply::stream(EVENT_STREAM)
            .chunk("data: 1\n\n")
            .wait(&acknowledged)
            .chunk("data: 2\n\n")
            .end()
    });
    let conversation = async |http: &Http| {
        let mut events = http.get(api.url("/events")).send().await.unwrap();
        let first = events.chunk().await.unwrap().unwrap();
        http.post(api.url("/ack")).text().await;
        [first, events.bytes().await.unwrap()]
    };
    assert_eq!(
        rig.round_trip(&api, conversation).await,
        ["data: 1\n\n", "data: 2\n\n"]
    );
}

async fn a_download_reaches_the_client_while_it_makes_steady_progress(rig: Rig) {
    const LENGTH: usize = 600;
    let next_byte = Gate::new();
    let gate = next_byte.clone();
    let api = Upstream::start(move |_| {
        let head = Reply::ok().header("Accept-Ranges", "bytes");
        let head = head.header("Content-Length", LENGTH).unframed();
        (0..LENGTH).fold(head, |reply, _| reply.wait(&gate).write("x"))
    });
    let download = async |http: &Http| {
        let mut sending = pin!(http.get(api.url("/")).send());
        let mut sent = 0;
        let response = loop {
            assert!(sent < LENGTH, "the head was held until the body ended");
            match timeout(Duration::from_millis(50), &mut sending).await {
                Ok(response) => break response.unwrap(),
                Err(_) => next_byte.open(),
            }
            sent += 1;
        };
        (sent..LENGTH).for_each(|_| next_byte.open());
        (response.content_length(), response.text().await.unwrap())
    };
    assert_eq!(rig.round_trip(&api, download).await.1, "x".repeat(LENGTH));
}

async fn events_replay_one_a_chunk_however_the_network_split_them(rig: Rig) {
    for (content_type, events) in [
        (
            EVENT_STREAM,
            [
                "data: é\n\n",
                "event: two\ndata: {\"n\": 2}\n\n",
                ": comment\ndata: 3\n\n",
            ],
        ),
        (
            "text/event-stream; charset=utf-8",
            ["data: é\r\n\r\n", "data: 2\r\n\r\n", "data: 3\r\n\r\n"],
        ),
        (
            "application/x-ndjson",
            ["{\"a\": \"é\"}\n", "{\"n\":2}\n", "[3]\n"],
        ),
    ] {
        // 7 and 8 each cut one of the streams inside its `é`.
        let sizes = [7, 8, 1, 1000];
        let api = Upstream::start(move |seen| {
            Reply::stream(content_type)
                .chunks_of(sizes[seen.index], events.concat())
                .end()
        });
        let read =
            async |http: &Http| read_rest(http.get(api.url("/")).send().await.unwrap()).await;
        let recordings = sizes.map(|_| rig.fresh());
        for recording in &recordings {
            assert_eq!(
                recording.record(read).await.0.concat(),
                events.concat().as_bytes()
            );
            assert_eq!(recording.tape.text(), recordings[0].tape.text());
        }
        let (chunks, ended) = recordings[0].replay(read).await;
        assert_eq!(chunks, events);
        assert!(ended);
    }
}

async fn a_last_event_without_its_blank_line_is_kept(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::stream(EVENT_STREAM)
            .chunk("data: 1\n\ndata: [DONE]")
            .end()
    });
    let answer = rig
        .round_trip(&api, async |http| http.get(api.url("/")).answer().await)
        .await;
    assert_eq!(answer.text(), "data: 1\n\ndata: [DONE]");
}

async fn a_compressed_event_stream_is_readable_in_the_file(rig: Rig) {
    const EVENTS: &str = "data: first\n\ndata: second\n\n";
    let api = Upstream::start(|_| {
        let head = Reply::ok()
            .header("Content-Type", EVENT_STREAM)
            .header("Content-Encoding", "gzip");
        head.chunked().chunks_of(9, encode("gzip", EVENTS)).end()
    });
    let get = async |http: &Http| {
        http.get(api.url("/"))
            .header("accept-encoding", "gzip")
            .answer()
            .await
    };
    let answer = rig.round_trip(&api, get).await;
    assert_eq!(
        decode(answer.header("content-encoding"), &answer.body),
        EVENTS.as_bytes()
    );
    assert_mentions(rig.tape.text(), &["first", "second"]);
}

async fn a_zstd_event_reaches_the_client_before_its_frame_ends(rig: Rig) {
    let block = |text: &str, is_last: bool| {
        let header = (text.len() << 3) | usize::from(is_last);
        [&header.to_le_bytes()[..3], text.as_bytes()].concat()
    };
    let received = Gate::new();
    let gate = received.clone();
    let api = Upstream::start(move |_| {
        let head = Reply::ok().header("Content-Type", EVENT_STREAM);
        head.header("Content-Encoding", "zstd")
            .chunked()
            .chunk(b"\x28\xb5\x2f\xfd\x00\x58")
            .chunk(block("data: 1\n\n", false))
            .wait(&gate)
            .chunk(block("data: 2\n\n", true))
            .end()
    });
    let read = async |http: &Http| {
        let request = http.get(api.url("/")).header("accept-encoding", "zstd");
        let mut events = request.send().await.unwrap();
        let first = events.chunk().await.unwrap().unwrap();
        received.open();
        [first, events.bytes().await.unwrap()]
    };
    let events = rig.round_trip(&api, read).await;
    assert_eq!(events, ["data: 1\n\n", "data: 2\n\n"]);
}

async fn an_abandoned_stream_is_incomplete_and_reading_further_is_an_error(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::stream(EVENT_STREAM)
            .chunk("data: 1\n\n")
            .chunk("data: 2\n\n")
            .hang()
    });
    let two = async |http: &Http| {
        read_events(&mut http.get(api.url("/")).send().await.unwrap(), "\n\n", 2).await
    };
    assert_eq!(rig.round_trip(&api, two).await, "data: 1\n\ndata: 2\n\n");
    let cassette = rig.tape.cassette();
    assert_eq!(
        cassette.entries()[0].response().error().unwrap().kind(),
        TransportErrorKind::Incomplete
    );

    let all = async |http: &Http| read_rest(http.get(api.url("/")).send().await.unwrap()).await;
    let ((chunks, ended), verdict) = rig.run(Mode::Replay, all).await;
    assert_eq!(chunks.concat(), b"data: 1\n\ndata: 2\n\n");
    assert!(!ended, "a clean end");
    // A buffering client may read ahead by itself, so only the client learns of it.
    verdict.unwrap();
}

async fn an_endless_stream_records_what_was_read(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::stream("application/x-ndjson").chunk_forever("{\"tick\":true}\n")
    });
    let three = async |http: &Http| {
        read_events(&mut http.get(api.url("/")).send().await.unwrap(), "\n", 3).await
    };
    assert_eq!(
        rig.round_trip(&api, three).await,
        "{\"tick\":true}\n".repeat(3)
    );
    if rig.adapter.is_in_process() {
        assert_eq!(
            rig.tape.cassette().entries()[0].response().chunks().len(),
            3
        );
    }
}

async fn a_body_that_is_never_read_gives_the_same_file_every_time(rig: Rig) {
    let api = Upstream::start(|seen| {
        let body = "a line of the report\n".repeat(2000);
        if seen.target == "/sized" {
            Reply::text(body)
        } else {
            Reply::stream("text/plain").chunks_of(500, body).end()
        }
    });
    let statuses = async |http: &Http| {
        let sized = http.get(api.url("/sized")).send().await.unwrap().status();
        [
            sized,
            http.get(api.url("/chunked")).send().await.unwrap().status(),
        ]
    };
    assert_eq!(rig.round_trip(&api, statuses).await, [200, 200]);
    for _ in 0..3 {
        let again = rig.fresh();
        again.record(statuses).await;
        assert!(again.tape.text() == rig.tape.text(), "the files differ");
    }
}

async fn a_policy_filters_compressed_events_as_they_arrive_in_every_mode(rig: Rig) {
    let api = Upstream::start(|_| {
        let head = Reply::ok()
            .header("Content-Type", EVENT_STREAM)
            .header("Content-Encoding", "gzip");
        head.chunked()
            .chunks_of(
                9,
                encode("gzip", "data: {\"n\":1,\"debug\":2}\n\ndata: [DONE]\n\n"),
            )
            .hang()
    });
    let read = async |http: &Http| {
        let request = http.get(api.url("/")).header("accept-encoding", "gzip");
        read_events(&mut request.send().await.unwrap(), "\n\n", 2).await
    };
    for rig in [
        rig.with(|builder| builder.drop(["$.debug"])),
        rig.with(|builder| builder.keep(["$.n"])),
    ] {
        for mode in [Mode::Record, Mode::Replay, Mode::Auto, Mode::Verify] {
            assert_eq!(
                rig.passes(mode, read).await,
                "data: {\"n\":1}\n\ndata: [DONE]\n\n",
                "{mode}"
            );
        }
    }
}
