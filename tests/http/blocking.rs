//! The blocking clients, and the builders that keep the user's own options.

use replay_runtime::http::{blocking, client_builder};
use replay_runtime::{ErrorKind, Mode};

use crate::https::{root_file, secure};
use crate::support::authority::Authority;
use crate::support::reply::Reply;
use crate::support::tape::Tape;
use crate::support::upstream::Upstream;

#[test]
fn a_blocking_client_records_and_replays_http_and_https() {
    let tape = Tape::new();
    let authority = Authority::new();
    let plain = Upstream::counter();
    let secure = secure(&authority, "127.0.0.1");
    let root = root_file(&authority);
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape
            .builder(mode)
            .extra_roots([root.path().to_str().unwrap()])
            .build()
            .unwrap();
        let _entered = broker.enter();
        let get = |url| blocking::client().get(url).send().unwrap().text().unwrap();
        assert_eq!(
            [get(plain.url("/")), get(secure.url("/a"))],
            ["1", "secure /a"]
        );
        broker.finish().unwrap();
    }
    assert_eq!((plain.connections(), secure.connections()), (1, 1));
}

#[test]
fn a_blocking_miss_is_a_marked_500() {
    let tape = Tape::new();
    let api = Upstream::counter();
    let get = |mode, path| {
        let broker = tape.broker(mode);
        let _entered = broker.enter();
        (
            blocking::client().get(api.url(path)).send().unwrap(),
            broker.finish(),
        )
    };
    get(Mode::Record, "/a").1.unwrap();
    let (miss, verdict) = get(Mode::Replay, "/b");
    assert_eq!(
        (
            miss.status().as_u16(),
            miss.headers()["x-cassette-error"].to_str().unwrap()
        ),
        (500, "miss")
    );
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Miss);
}

#[test]
fn the_builders_keep_the_users_options() {
    let tape = Tape::new();
    let api = Upstream::start(|seen| Reply::text(seen.header("user-agent").unwrap()));
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let _entered = broker.enter();
        let http = blocking::client_builder()
            .user_agent("shop/1")
            .build()
            .unwrap();
        assert_eq!(
            http.get(api.url("/")).send().unwrap().text().unwrap(),
            "shop/1"
        );

        let http = client_builder().user_agent("shop/2").build().unwrap();
        crate::support::runtime::block_on(async {
            assert_eq!(
                http.get(api.url("/"))
                    .send()
                    .await
                    .unwrap()
                    .text()
                    .await
                    .unwrap(),
                "shop/2"
            );
        });
        broker.finish().unwrap();
    }
    assert_eq!(api.seen().len(), 2);
}
