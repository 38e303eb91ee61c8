//! What real servers send, by the letter of HTTP or against it.

use flate2::{Compression, read::DeflateEncoder};
use http_body_util::BodyExt;
use replay_runtime::{ErrorKind, Mode};

use crate::adapters::Adapter;
use crate::answer::{Fetch, read_rest};
use crate::rig::{Http, Rig};
use crate::support::codings::encode;
use crate::support::reply::{Gate, Reply, Step};
use crate::support::tokens::{assert_hidden, opaque};
use crate::support::upstream::Upstream;

through!(every_adapter:
    unusual_spellings_of_a_coding_are_decoded,
    an_empty_body_may_claim_a_coding,
    only_a_client_that_signs_with_its_clock_gets_todays_date,
    a_slow_body_is_stored_like_a_quick_one,
    a_websocket_is_refused_with_advice,
    a_range_of_a_compressed_object_is_exact_or_refused,
    old_versions_interim_responses_and_odd_statuses_replay,
    a_target_reaches_the_upstream_as_it_was_written,
    a_compressed_body_that_is_cut_is_an_error_in_both_modes,
);
through!([middleware, server, proxy, client]:
    a_redirect_to_a_signed_url_replays_and_stores_no_token,
);
through!([middleware, server, proxy, client]: trailers_follow_a_chunked_body);

async fn unusual_spellings_of_a_coding_are_decoded(rig: Rig) {
    let mut raw_deflate = Vec::new();
    std::io::copy(
        &mut DeflateEncoder::new(&b"one two"[..], Compression::fast()),
        &mut raw_deflate,
    )
    .unwrap();
    for (coding, body) in [
        ("GZIP", encode("gzip", "one two")),
        ("x-gzip", encode("gzip", "one two")),
        (
            "gzip",
            [encode("gzip", "one"), encode("gzip", " two")].concat(),
        ),
        (
            "zstd",
            [encode("zstd", "one"), encode("zstd", " two")].concat(),
        ),
        ("deflate", raw_deflate),
        ("gzip, br", encode("br", encode("gzip", "one two"))),
        ("identity", b"one two".into()),
    ] {
        let api =
            Upstream::start(move |_| Reply::ok().header("Content-Encoding", coding).body(&body));
        let accepted = "gzip;q=1.0, deflate, br;q=0.9,zstd";
        let get = async |http: &Http| {
            http.get(api.url("/"))
                .header("accept-encoding", accepted)
                .answer()
                .await
        };
        assert_eq!(rig.round_trip(&api, get).await.body, "one two", "{coding}");
    }
}

async fn only_a_client_that_signs_with_its_clock_gets_todays_date(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::ok()
            .header("Date", "Mon, 02 Mar 2026 10:00:00 GMT")
            .body("")
    });
    let says_1970 = async |http: &Http| {
        let signed = http
            .get(api.url("/a"))
            .header("x-amz-date", "20260302T100000Z")
            .answer()
            .await;
        [signed, http.get(api.url("/b")).answer().await]
            .map(|answer| answer.header("date").unwrap().contains("1970"))
    };
    rig.record(says_1970).await;
    for mode in [Mode::Replay, Mode::Auto, Mode::Verify] {
        assert_eq!(rig.passes(mode, says_1970).await, [false, true], "{mode}");
    }
}

async fn a_slow_body_is_stored_like_a_quick_one(rig: Rig) {
    let read = async |rig: &Rig, is_slow: bool| {
        let gate = Gate::new();
        let held = gate.clone();
        let open = || gate.open();
        let api = Upstream::start(move |seen| {
            let link = format!(r#"{{"next":"http://{}/2"}}"#, seen.header("host").unwrap());
            Reply::stream("application/json")
                .chunk(&link[..20])
                .wait(&held)
                .chunk(&link[20..])
                .end()
        });
        (!is_slow).then(open);
        rig.record(async |http| {
            let response = http.get(api.url("/")).send().await.unwrap();
            let expected = format!(r#"{{"next":"{}2"}}"#, response.url());
            open();
            let body = response.text().await.unwrap();
            assert!(body == expected || rig.adapter == Adapter::Layer, "{body}");
        })
        .await;
        rig.tape.text()
    };
    assert_eq!(read(&rig.fresh(), true).await, read(&rig, false).await);
}

async fn a_websocket_is_refused_with_advice(rig: Rig) {
    let api = Upstream::counter();
    let upgrade = async |http: &Http| {
        http.get(api.url("/"))
            .header("upgrade", "websocket")
            .answer()
            .await
    };
    let (refusal, report) = rig
        .fails(Mode::Record, ErrorKind::Uninspectable, upgrade)
        .await;
    refusal.assert_fault("uninspectable");
    assert!(
        report.contains("WebSocket") && api.connections() == 0,
        "{report}"
    );
}

async fn an_empty_body_may_claim_a_coding(rig: Rig) {
    let api = Upstream::start(|_| Reply::ok().header("Content-Encoding", "gzip").body(""));
    for accepted in ["gzip", "identity"] {
        let get = async |http: &Http| {
            http.get(api.url("/"))
                .header("accept-encoding", accepted)
                .answer()
                .await
        };
        assert_eq!(rig.round_trip(&api, get).await.body, "");
    }
}

async fn a_range_of_a_compressed_object_is_exact_or_refused(rig: Rig) {
    let object = encode("gzip", opaque(1).repeat(3));
    let part = object[12..30].to_vec();
    let length = object.len();
    let api = Upstream::start(move |_| {
        let head = Reply::status(206).header("Content-Range", format!("bytes 12-29/{length}"));
        head.header("Content-Encoding", "gzip")
            .body(&object[12..30])
    });
    let get = async |http: &Http| {
        http.get(api.url("/"))
            .header("range", "bytes=12-29")
            .header("accept-encoding", "gzip")
            .answer()
            .await
    };
    rig.fails(Mode::Record, ErrorKind::Uninspectable, get).await;
    assert_eq!(
        rig.with(|b| b.allow_opaque(true))
            .round_trip(&api, get)
            .await
            .body,
        part
    );
}

async fn old_versions_interim_responses_and_odd_statuses_replay(rig: Rig) {
    for (head, status) in [
        ("HTTP/1.0 200 OK\r\n", 200),
        (
            "HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n\
             HTTP/1.1 200 OK\r\nConnection: close\r\n",
            200,
        ),
        ("HTTP/1.1 999 Request denied\r\nConnection: close\r\n", 999),
    ] {
        let api = Upstream::start(move |_| {
            Reply::nothing()
                .write(format!("{head}\r\nhello"))
                .then(Step::Close)
        });
        let answer = rig
            .round_trip(&api, async |http| http.get(api.url("/")).answer().await)
            .await;
        assert_eq!((answer.status, answer.text()), (status, "hello"));
    }
}

async fn a_target_reaches_the_upstream_as_it_was_written(rig: Rig) {
    let api = Upstream::start(|seen| Reply::text(&seen.target));
    for target in [
        "//a//b;v=1/%7e@c:d",
        "/?",
        "/?flag&b=&a[]=1|2&u=http://x.test/?y",
        "/%zz?%=%f",
    ] {
        assert_eq!(
            rig.round_trip(&api, async |http| http.get(api.url(target)).text().await)
                .await,
            target
        );
    }
}

async fn a_compressed_body_that_is_cut_is_an_error_in_both_modes(rig: Rig) {
    let body = encode(
        "gzip",
        (0..2000).map(|n| format!("{n} ")).collect::<String>(),
    );
    let api = Upstream::start(move |_| {
        Reply::ok()
            .header("Content-Encoding", "gzip")
            .chunked()
            .chunk(&body[..body.len() / 2])
            .then(Step::Close)
    });
    let read = async |http: &Http| {
        let (chunks, ended) = read_rest(
            http.get(api.url("/"))
                .header("accept-encoding", "gzip")
                .send()
                .await
                .unwrap(),
        )
        .await;
        (chunks.concat(), ended)
    };
    assert!(!rig.round_trip(&api, read).await.1);
}

async fn a_redirect_to_a_signed_url_replays_and_stores_no_token(rig: Rig) {
    let api = Upstream::start(|seen| match &*seen.target {
        "/asset" => Reply::status(302)
            .header("Location", format!("/blob?access_token={}", opaque(1)))
            .body(""),
        _ => Reply::text("blob"),
    });
    assert_eq!(
        rig.round_trip(&api, async |http| http.get(api.url("/asset")).text().await)
            .await,
        "blob"
    );
    assert_hidden(rig.tape.contents(), &opaque(1), "the file");
}

async fn trailers_follow_a_chunked_body(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::ok()
            .header("Trailer", "x-rows")
            .chunked()
            .chunk("a")
            .write("0\r\nx-rows: 1\r\n\r\n")
    });
    let read = async |http: &Http| {
        let body = reqwest::Body::from(
            http.get(api.url("/"))
                .header("te", "trailers")
                .send()
                .await
                .unwrap(),
        );
        body.collect().await.unwrap().trailers().cloned()
    };
    assert_eq!(rig.round_trip(&api, read).await.unwrap()["x-rows"], "1");
}
