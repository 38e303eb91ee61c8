//! What fails against a real server must not pass in replay, and sound code must.
//! `REPLAYS` sets how often that is tried.

use std::collections::HashMap;

use futures_util::future::try_join_all;
use redis::AsyncCommands;
use redis::aio::MultiplexedConnection;
use replay_runtime::redis::Listen;
use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::{Fake, OK, array, bulk};
use crate::rig::{connect, failed, record, replay, run, send, sending};
use crate::support::reply::Reply;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::upstream::Upstream;

fn store() -> Fake {
    let (mut values, mut counter) = (HashMap::new(), 0);
    Fake::start(
        move |command| match Vec::from_iter(command.splitn(3, ' '))[..] {
            ["GET", key] => bulk(values.get(key).map_or("", String::as_str)),
            ["INCR" | "INCRBY", ..] => {
                counter += 1;
                format!(":{counter}\r\n")
            }
            ["SUBSCRIBE", channel] => array(&["subscribe", channel]).replace("*2", "*3") + ":1\r\n",
            [_, key, value] => {
                values.insert(key.to_owned(), value.to_owned());
                OK.into()
            }
            _ => OK.into(),
        },
    )
}

#[rstest]
#[case("SET a 1", "EXPIRE a 60")]
#[case("RPUSH jobs a", "RPUSH jobs b")]
#[case("GET a", "DEL a")]
fn commands_that_could_affect_each_other_keep_their_order(
    #[case] first: &str,
    #[case] second: &str,
) {
    let pipeline = |lines: [&str; 2]| {
        let mut pipeline = redis::pipe();
        for words in lines.map(|line| Vec::from_iter(line.split(' '))) {
            pipeline.cmd(words[0]).arg(&words[1..]);
        }
        move |url: &str| drop(pipeline.exec(&mut connect(url)))
    };
    let tape = Tape::new();
    record(&tape, &store(), pipeline([first, second]));
    replay(&tape, sending(&format!("{first}; {second}")));
    failed(
        ErrorKind::Miss,
        run(&tape, Mode::Replay, "", pipeline([second, first])),
    );
    failed(
        ErrorKind::Miss,
        run(
            &tape,
            Mode::Replay,
            "",
            sending(&format!("{second}; {first}")),
        ),
    );
}

#[test]
fn a_message_may_not_be_published_before_its_subscription() {
    let both = |subscribes_first: bool| {
        move |url: &str| {
            let mut listener = crate::rig::socket(url);
            for subscribes in [subscribes_first, !subscribes_first] {
                if subscribes {
                    std::io::Write::write_all(
                        &mut listener,
                        array(&["SUBSCRIBE", "news"]).as_bytes(),
                    )
                    .unwrap();
                    assert!(std::io::Read::read(&mut listener, &mut [0; 64]).unwrap() > 0);
                } else {
                    send(&mut connect(url), "PUBLISH news tea");
                }
            }
        }
    };
    let tape = Tape::new();
    record(&tape, &store(), both(true));
    replay(&tape, both(true));
    failed(ErrorKind::Miss, run(&tape, Mode::Replay, "", both(false)));
}

#[test]
fn a_server_is_known_by_its_address_or_else_by_its_turn() {
    let (tape, servers) = (Tape::new(), [store(), store()]);
    let flush = |tape: &Tape, mode, urls: [&str; 2], server: usize| {
        let broker = tape.broker(mode);
        let own = urls.map(|url| {
            Listen::new()
                .with_broker(broker.clone())
                .redis(url)
                .unwrap()
        });
        sending("FLUSHDB")(own[server].url());
        broker.finish()
    };
    flush(
        &tape,
        Mode::Record,
        [&servers[0].url(), &servers[1].url()],
        1,
    )
    .unwrap();
    for urls in [["", ""], ["redis://cache.test", "redis://queue.test"]] {
        flush(&tape, Mode::Replay, urls, 1).unwrap();
        assert_mentions(
            flush(&tape, Mode::Replay, urls, 0).unwrap_err(),
            &["another server"],
        );
    }
    let mut file: serde_json::Value = tape
        .text()
        .replace("number 2", "queue.test:6380")
        .parse()
        .unwrap();
    file["servers"][0]["names"] = serde_json::json!(["cache.test:6379"]);
    file["servers"][1]["names"] = serde_json::json!(["queue.test:6380"]);
    let named = tape.holding(file.to_string());
    for urls in [
        ["redis://queue.test:6380", "redis://cache.test"],
        ["redis://ci.test:6380", "redis://ci.test"],
    ] {
        flush(&named, Mode::Replay, urls, 0).unwrap();
        flush(&named, Mode::Replay, urls, 1).unwrap_err();
    }
}

/// Records `program` once, and replays it. Its connection has redis-rs's default timeouts.
async fn holds(program: impl AsyncFn(MultiplexedConnection, reqwest::Client, u64)) {
    let (tape, server) = (Tape::new(), store());
    let replays = std::env::var("REPLAYS").map_or(3, |own| own.parse().unwrap());
    for run in 0..=replays {
        let broker = tape.broker(if run == 0 { Mode::Record } else { Mode::Replay });
        let url = Listen::new()
            .with_broker(broker.clone())
            .redis(&server.url())
            .unwrap();
        let client = redis::Client::open(url.url()).unwrap();
        let _spare = client.get_multiplexed_async_connection().await.unwrap();
        let connection = client.get_multiplexed_async_connection().await.unwrap();
        let _entered = broker.enter();
        program(connection, replay_runtime::http::client(), run).await;
        broker.finish().unwrap();
    }
}

#[rstest]
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn tasks_share_a_multiplexed_connection_with_its_default_timeout(
    #[values(8, 200)] tasks: u64,
) {
    let api = Upstream::start(|seen| Reply::text(&seen.target).after(fastrand::u64(..20)));
    holds(async |redis, http, _| {
        let task = |number: u64| {
            let (mut redis, request) = (redis.clone(), http.get(api.url(&format!("/{number}"))));
            tokio::spawn(async move {
                let _: String = redis.get(format!("price:{number}")).await.unwrap();
                let price = request.send().await.unwrap().text().await.unwrap();
                let () = redis.set(format!("price:{number}"), price).await.unwrap();
            })
        };
        try_join_all((0..tasks).map(task)).await.unwrap();
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pipeline_of_a_thousand_is_within_the_default_timeout() {
    holds(async |mut redis, _, _| {
        let mut pipeline = redis::pipe();
        for number in 0..1000 {
            pipeline.incr(format!("count:{number}"), 1);
        }
        let counts: Vec<usize> = pipeline.query_async(&mut redis).await.unwrap();
        assert_eq!(counts, Vec::from_iter(1..=1000));
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn tasks_that_count_alike_may_swap_their_numbers() {
    holds(async |redis, _, run| {
        let task = |item: &'static str| {
            let mut redis = redis.clone();
            tokio::spawn(async move {
                let id: u32 = redis.incr("next", 1).await.unwrap();
                let () = redis.set(format!("item:{id}"), item).await.unwrap();
                assert_eq!(
                    redis.get::<_, String>(format!("item:{id}")).await.unwrap(),
                    item
                );
            })
        };
        let mut items = ["tea", "jam", "rye", "oil"];
        fastrand::Rng::with_seed(run).shuffle(&mut items);
        try_join_all(items.map(task)).await.unwrap();
    })
    .await;
}
