//! Which requests count as the same.

use std::collections::HashMap;

use futures_util::future::join_all;
use replay_runtime::{ErrorKind, Mode};
use reqwest_middleware::RequestBuilder;
use serde_json::json;

use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::text::assert_mentions;
use crate::support::upstream::Upstream;

through!(every_adapter:
    a_changed_field_misses_and_is_shown,
    json_matches_by_structure,
    a_hash_map_body_does_not_change_the_file,
    query_and_form_pairs_match_in_any_order_of_names,
    multipart_matches_by_its_parts,
    fresh_ids_and_dates_in_headers_match,
    headers_that_choose_the_operation_are_bound,
    a_nonce_misses_until_it_is_ignored,
    another_scheme_or_fixed_port_misses,
    random_ports_replay_and_stay_distinct,
    a_streamed_request_body_matches_however_it_is_split,
    each_key_has_its_own_queue,
    joined_calls_each_get_their_own_answer,
);

/// Records one form of a request, and says whether another form replays it.
async fn matches<T>(
    rig: &Rig,
    [recorded, replayed]: [T; 2],
    request: impl Fn(&Http, T) -> RequestBuilder,
) -> bool {
    let rig = rig.fresh();
    rig.record(async |http| request(http, recorded).text().await)
        .await;
    let (answer, verdict) = rig
        .run(Mode::Replay, async |http| {
            request(http, replayed).answer().await
        })
        .await;
    if verdict.is_err() {
        answer.assert_fault("miss");
    }
    verdict.is_ok()
}

async fn a_changed_field_misses_and_is_shown(rig: Rig) {
    let api = Upstream::counter();
    let chat = async |http: &Http, limit: u8| {
        http.post(api.url("/chat"))
            .json(&json!({"limit": limit}))
            .answer()
            .await
    };
    rig.record(async |http| chat(http, 10).await).await;
    let (miss, report) = rig
        .fails(Mode::Replay, ErrorKind::Miss, async |http| {
            chat(http, 99).await
        })
        .await;
    assert_mentions(miss.text(), &["$.limit: 10 → 99"]);
    assert_mentions(report, &["$.limit: 10 → 99"]);
}

async fn json_matches_by_structure(rig: Rig) {
    let api = Upstream::counter();
    let post = |http: &Http, body: &'static str| {
        http.post(api.url("/"))
            .header("content-type", "application/json")
            .body(body)
    };
    assert!(matches(&rig, [r#"{"w":3,"h":4}"#, r#"{ "h":4, "w":3 }"#], post).await);
    assert!(!matches(&rig, ["[3,4]", "[4,3]"], post).await);
}

async fn a_hash_map_body_does_not_change_the_file(rig: Rig) {
    let api = Upstream::start(|_| Reply::text("ok"));
    let post = async |http: &Http| {
        let map: HashMap<_, _> = ('a'..='p').zip(0..).collect();
        http.post(api.url("/")).json(&map).text().await
    };
    let other = rig.fresh();
    rig.round_trip(&api, post).await;
    other.record(post).await;
    assert_eq!(rig.tape.text(), other.tape.text());
}

async fn query_and_form_pairs_match_in_any_order_of_names(rig: Rig) {
    let api = Upstream::counter();
    let query = |http: &Http, pairs: &str| http.get(api.url(&format!("/?{pairs}")));
    let form = |http: &Http, pairs: &'static str| {
        http.post(api.url("/"))
            .header("content-type", "application/x-www-form-urlencoded")
            .body(pairs)
    };
    for (pairs, same) in [
        (["size=5&page=2", "page=2&size=5"], true),
        (["t=a&t=b", "t=b&t=a"], false),
        (["x=1", "x=1&page=2"], false),
    ] {
        assert_eq!(matches(&rig, pairs, query).await, same, "query {pairs:?}");
        assert_eq!(matches(&rig, pairs, form).await, same, "form {pairs:?}");
    }
}

async fn multipart_matches_by_its_parts(rig: Rig) {
    let api = Upstream::counter();
    let upload = |http: &Http, (boundary, last): (&str, u8)| {
        let part = format!("--{boundary}\r\nContent-Disposition: form-data; name=");
        let head =
            format!("{part}\"title\"\r\n\r\nCat\r\n{part}\"file\"; filename=\"c.bin\"\r\n\r\n");
        let body = [
            head.as_bytes(),
            &[0, 0xff, last],
            format!("\r\n--{boundary}--\r\n").as_bytes(),
        ]
        .concat();
        http.post(api.url("/"))
            .header(
                "content-type",
                format!("multipart/form-data; boundary={boundary}"),
            )
            .body(body)
    };
    assert!(matches(&rig, [("AAA111", 0xfe), ("BB22", 0xfe)], upload).await);
    assert!(!matches(&rig, [("AAA111", 0xfe), ("BB22", 0xfd)], upload).await);

    let form = || reqwest::multipart::Form::new().text("title", "Cat");
    assert!(
        matches(&rig, [form(), form()], |http, form| http
            .post(api.url("/"))
            .multipart(form))
        .await
    );
}

async fn fresh_ids_and_dates_in_headers_match(rig: Rig) {
    let api = Upstream::counter();
    let post = |http: &Http, run: u8| {
        http.post(api.url("/"))
            .header("Idempotency-Key", format!("key-{run}"))
            .header("X-Request-Id", format!("id-{run}"))
            .header("traceparent", format!("00-{run:032x}-{run:016x}-01"))
            .header("X-Amz-Date", format!("2026030{run}T000000Z"))
    };
    assert!(matches(&rig, [1, 2], post).await);
}

async fn headers_that_choose_the_operation_are_bound(rig: Rig) {
    let api = Upstream::counter();
    let get = |http: &Http, (name, value): (&str, &str)| http.get(api.url("/")).header(name, value);
    assert!(!matches(&rig, [("range", "bytes=0-1"), ("range", "bytes=2-3")], get).await);
    assert!(
        matches(
            &rig,
            [("user-agent", "shop/1"), ("user-agent", "shop/2")],
            get
        )
        .await
    );
}

async fn a_nonce_misses_until_it_is_ignored(rig: Rig) {
    let api = Upstream::counter();
    let pay = async |http: &Http, now: u32, nonce: &str, sum: u8| {
        http.post(api.url(&format!("/pay?ts={now}")))
            .json(&json!({"nonce": nonce, "sum": sum}))
            .answer()
            .await
    };
    rig.record(async |http| pay(http, 1_772_000_000, "f3a91c07", 5).await)
        .await;
    let later = async |http: &Http| pay(http, 1_772_000_060, "0be47d52", 5).await;
    let (_, report) = rig.fails(Mode::Replay, ErrorKind::Miss, later).await;
    assert_mentions(report, &["generated", "\"query:ts\"", "\"$.nonce\""]);

    let rig = rig.with(|b| b.ignore(["query:ts", "$.nonce"]));
    assert_eq!(rig.replay(later).await.text(), "1");
    rig.fails(Mode::Replay, ErrorKind::Miss, async |http| {
        pay(http, 1_772_000_060, "0be47d52", 6).await
    })
    .await;
}

async fn another_scheme_or_fixed_port_misses(rig: Rig) {
    let api = Upstream::on_a_fixed_port();
    let other = Upstream::on_a_fixed_port();
    let get = |http: &Http, url: String| http.get(url);
    assert!(matches(&rig, [api.url("/a"), api.url("/a")], get).await);
    assert!(!matches(&rig, [api.url("/a"), other.url("/a")], get).await);
    assert!(
        !matches(
            &rig,
            [api.url("/a"), api.url("/a").replace("http:", "https:")],
            get
        )
        .await
    );
}

async fn random_ports_replay_and_stay_distinct(rig: Rig) {
    let named = |name: &'static str| Upstream::start(move |_| Reply::text(name));
    let health = async |http: &Http, api: &Upstream| http.get(api.url("/health")).text().await;
    let shop = named("shop");
    let bank = named("bank");
    let new_shop = named("live");
    let new_bank = named("live");
    rig.record(async |http| {
        [
            health(http, &shop).await,
            health(http, &bank).await,
            health(http, &shop).await,
        ]
    })
    .await;
    let replayed = rig.replay(async |http| {
        [
            health(http, &new_shop).await,
            health(http, &new_shop).await,
            health(http, &new_bank).await,
        ]
    });
    assert_eq!(replayed.await, ["shop", "shop", "bank"]);
}

async fn a_streamed_request_body_matches_however_it_is_split(rig: Rig) {
    let api = Upstream::echo();
    let upload = async |http: &Http, pieces: &'static [&'static str]| {
        let pieces =
            futures_util::stream::iter(pieces.iter().copied().map(Ok::<_, std::io::Error>));
        http.post(api.url("/"))
            .body(reqwest::Body::wrap_stream(pieces))
            .text()
            .await
    };
    assert_eq!(
        rig.record(async |http| upload(http, &["ab", "cd", "ef"]).await)
            .await,
        "abcdef"
    );
    assert_eq!(
        rig.replay(async |http| upload(http, &["abc", "def"]).await)
            .await,
        "abcdef"
    );
}

async fn each_key_has_its_own_queue(rig: Rig) {
    let api = Upstream::start(|seen| {
        Reply::text(["queued", "lost", "running", "gone", "done"][seen.index])
    });
    let poll = async |http: &Http, jobs: &[u8]| {
        let mut states = Vec::new();
        for job in jobs {
            states.push(
                http.get(api.url(&format!("/job/{job}")))
                    .answer()
                    .await
                    .text()
                    .to_owned(),
            );
        }
        states
    };
    rig.record(async |http| poll(http, &[1, 2, 1, 2, 1]).await)
        .await;
    let (states, report) = rig
        .fails(Mode::Replay, ErrorKind::Miss, async |http| {
            poll(http, &[2, 2, 1, 1, 1, 1]).await
        })
        .await;
    assert_eq!(states[..5], ["lost", "gone", "queued", "running", "done"]);
    assert_mentions(report, &["recorded 3 times, asked for 4"]);
}

async fn joined_calls_each_get_their_own_answer(rig: Rig) {
    let api = Upstream::echo();
    for (mode, colours) in [
        (Mode::Record, ["red", "green", "blue"]),
        (Mode::Replay, ["blue", "red", "green"]),
    ] {
        let embed = async |http: &Http| {
            join_all(colours.map(|c| http.post(api.url("/embed")).body(c).text())).await
        };
        assert_eq!(rig.passes(mode, embed).await, colours);
    }
}
