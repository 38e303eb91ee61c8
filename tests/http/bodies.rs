//! Bodies and headers come back exactly.

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::codings::{CODINGS, decode, encode};
use crate::support::reply::{Reply, Step};
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::opaque;
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_coding_that_was_asked_for_is_readable_in_the_file,
    a_coding_that_was_not_asked_for_comes_back_exactly,
    a_head_response_keeps_its_coding_and_length,
    responses_with_no_body_by_rule_stay_empty,
    bytes_that_are_not_text_come_back_exactly,
    oddly_spaced_json_comes_back_exactly,
    a_chunked_body_is_stored_the_same_however_it_is_split,
    a_body_that_ends_with_its_connection_is_whole,
    a_large_body_comes_back_exactly,
    cookies_keep_their_order_names_and_attributes,
    repeated_empty_and_binary_headers_come_back_exactly,
);

const GREETING: &str = r#"{"greeting":"good morning"}"#;

async fn a_coding_that_was_asked_for_is_readable_in_the_file(rig: Rig) {
    let api = Upstream::start(|seen| {
        let coding = seen.header("accept-encoding").unwrap();
        Reply::ok()
            .header("Content-Encoding", coding)
            .json(encode(coding, GREETING))
    });
    for coding in CODINGS {
        let get = async |http: &Http| {
            http.get(api.url("/"))
                .header("accept-encoding", coding)
                .answer()
                .await
        };
        let answer = rig.round_trip(&api, get).await;
        answer.assert_length_fits();
        assert_eq!(
            decode(answer.header("content-encoding"), &answer.body),
            GREETING.as_bytes(),
            "{coding}"
        );
        assert_mentions(rig.tape.text(), &["good morning"]);
    }
}

async fn a_coding_that_was_not_asked_for_comes_back_exactly(rig: Rig) {
    let api = Upstream::start(|seen| match &*seen.target {
        "/object" => Reply::ok()
            .header("Content-Encoding", "gzip")
            .json(encode("gzip", GREETING)),
        _ => Reply::ok()
            .header("Content-Type", "application/gzip")
            .body(encode("gzip", GREETING)),
    });
    let (object, download) = rig
        .round_trip(&api, async |http| {
            let download = http
                .get(api.url("/a.json.gz"))
                .header("accept-encoding", "gzip")
                .answer()
                .await;
            (http.get(api.url("/object")).answer().await, download)
        })
        .await;
    assert_eq!(
        (object.header("content-encoding"), &*object.body),
        (Some("gzip"), &*encode("gzip", GREETING))
    );
    assert_eq!(
        (download.header("content-encoding"), &*download.body),
        (None, &*encode("gzip", GREETING))
    );
}

async fn a_head_response_keeps_its_coding_and_length(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::ok()
            .header("Content-Encoding", "gzip")
            .header("Content-Length", 73400)
            .unframed()
    });
    let head = async |http: &Http| {
        http.head(api.url("/"))
            .header("accept-encoding", "gzip")
            .answer()
            .await
    };
    let answer = rig.round_trip(&api, head).await;
    assert_eq!(
        (
            answer.header("content-encoding"),
            answer.header("content-length")
        ),
        (Some("gzip"), Some("73400"))
    );
    assert_eq!((answer.status, answer.text()), (200, ""));
}

async fn responses_with_no_body_by_rule_stay_empty(rig: Rig) {
    let api = Upstream::start(|seen| match &*seen.target {
        "/204" => Reply::status(204).unframed(),
        _ => Reply::status(304)
            .header("ETag", "\"v1\"")
            .header("Content-Encoding", "gzip")
            .unframed(),
    });
    let both = async |http: &Http| {
        [
            http.get(api.url("/204")).answer().await,
            http.get(api.url("/304")).answer().await,
        ]
    };
    let [empty, unchanged] = rig.round_trip(&api, both).await;
    assert_eq!(
        (empty.status, empty.header("content-length"), empty.text()),
        (204, None, "")
    );
    assert_eq!(
        (unchanged.status, unchanged.header("etag"), unchanged.text()),
        (304, Some("\"v1\""), "")
    );
}

async fn bytes_that_are_not_text_come_back_exactly(rig: Rig) {
    const BYTES: &[u8] = &[0x00, 0xff, 0xc3, 0x28];
    let api = Upstream::echo();
    let post = async |http: &Http| {
        http.post(api.url("/"))
            .header("content-type", "text/plain")
            .body(BYTES)
            .answer()
            .await
    };
    assert_eq!(rig.round_trip(&api, post).await.body, BYTES);
}

async fn oddly_spaced_json_comes_back_exactly(rig: Rig) {
    const BODY: &str = "{\"z\": 1,  \"a\":\"\\u00e9\"}\n";
    let api = Upstream::start(|_| Reply::json(BODY));
    assert_eq!(
        rig.round_trip(&api, async |http| http.get(api.url("/")).answer().await)
            .await
            .text(),
        BODY
    );
}

async fn a_chunked_body_is_stored_the_same_however_it_is_split(rig: Rig) {
    let api = Upstream::start(|seen| {
        Reply::stream("application/json")
            .chunks_of(3 + seen.index, GREETING)
            .end()
    });
    let get = async |http: &Http| http.get(api.url("/")).answer().await;
    let other = rig.fresh();
    assert_eq!(rig.round_trip(&api, get).await.text(), GREETING);
    other.record(get).await;
    assert_eq!(rig.tape.text(), other.tape.text());
}

async fn a_body_that_ends_with_its_connection_is_whole(rig: Rig) {
    let api = Upstream::start(|_| {
        Reply::ok()
            .header("Connection", "close")
            .unframed()
            .write("all")
            .then(Step::Close)
    });
    assert_eq!(
        rig.round_trip(&api, async |http| http.get(api.url("/")).answer().await)
            .await
            .text(),
        "all"
    );
}

async fn a_large_body_comes_back_exactly(rig: Rig) {
    let mut body = vec![0; 300_000];
    fastrand::Rng::with_seed(1).fill(&mut body);
    let api = Upstream::echo();
    let post = async |http: &Http| {
        http.post(api.url("/"))
            .body(body.clone())
            .answer()
            .await
            .body
            == body
    };
    assert!(rig.round_trip(&api, post).await);
}

async fn cookies_keep_their_order_names_and_attributes(rig: Rig) {
    const ATTRIBUTES: [&str; 2] = [
        "Expires=Wed, 21 Oct 2099 07:28:00 GMT; Path=/",
        "HttpOnly; SameSite=Lax",
    ];
    let api = Upstream::start(|_| {
        let first = Reply::ok().header(
            "Set-Cookie",
            format!("zeta={}; {}", opaque(1), ATTRIBUTES[0]),
        );
        first
            .header(
                "Set-Cookie",
                format!("alpha={}; {}", opaque(2), ATTRIBUTES[1]),
            )
            .body("")
    });
    let cookies = async |http: &Http| {
        let without_value = |cookie: &http::HeaderValue| {
            let (pair, attributes) = cookie.to_str().unwrap().split_once("; ").unwrap();
            format!("{} {attributes}", pair.split_once('=').unwrap().0)
        };
        http.get(api.url("/"))
            .answer()
            .await
            .headers
            .get_all("set-cookie")
            .iter()
            .map(without_value)
            .collect::<Vec<_>>()
    };
    let expected = [
        format!("zeta {}", ATTRIBUTES[0]),
        format!("alpha {}", ATTRIBUTES[1]),
    ];
    assert_eq!(rig.round_trip(&api, cookies).await, expected);
    assert_omits(rig.tape.contents(), &[&opaque(1), &opaque(2)]);
}

async fn repeated_empty_and_binary_headers_come_back_exactly(rig: Rig) {
    let api = Upstream::start(|_| {
        let headers =
            b"X-Tag: b\r\nX-Name: caf\xe9\r\nX-Tag: a\r\nX-Empty: \r\nContent-Length: 0\r\n\r\n";
        Reply::nothing().write("HTTP/1.1 200 OK\r\n").write(headers)
    });
    let headers = rig
        .round_trip(&api, async |http| http.get(api.url("/")).answer().await)
        .await
        .headers;
    assert_eq!(
        headers.get_all("x-tag").iter().collect::<Vec<_>>(),
        ["b", "a"]
    );
    assert_eq!(
        (headers["x-name"].as_bytes(), headers["x-empty"].as_bytes()),
        (&b"caf\xe9"[..], &b""[..])
    );
}
