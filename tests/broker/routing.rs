//! Which broker gets a call.

use std::thread;

use replay_runtime::{
    Broker, Client, ErrorKind, InCassette, Mode, ResponseChunk, bind, call, secret,
};

use crate::support::messages::{get, plain, text_of};
use crate::support::play::{panic_of, recorded};
use crate::support::runtime::block_on;
use crate::support::text::assert_mentions;

/// A broker that answers `GET /` with its name, any number of times.
fn named(name: &str) -> Broker {
    recorded([(get("/"), plain(name))])
        .builder(Mode::Replay)
        .allow_repeats(true)
        .build()
        .unwrap()
}

fn live_client() -> Client {
    Client::new(|_| Ok([ResponseChunk::data("live")]))
}

fn ask(client: &Client) -> Result<String, ErrorKind> {
    client
        .send(get("/"))
        .map(|answer| text_of(&answer))
        .map_err(|error| error.kind())
}

fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn with_no_broker_a_call_is_refused_unless_live_is_allowed() {
    assert!(Broker::current().is_none());
    assert_eq!(ask(&live_client()), Err(ErrorKind::NoBroker));
    assert_mentions(panic_of(|| call("now", &(), || 1)), &["#[cassette"]);
    assert_mentions(panic_of(|| secret("SHOP_KEY")), &["#[cassette"]);
    assert_eq!(ask(&live_client().allow_live()).unwrap(), "live");
}

#[test]
fn allow_live_does_not_get_round_a_broker() {
    let broker = recorded([]).broker(Mode::Replay);
    let entered = broker.enter();
    let client = live_client().allow_live();
    assert_eq!(ask(&client), Err(ErrorKind::Miss));
    assert_eq!(elsewhere(|| ask(&client)), Err(ErrorKind::Miss));
    drop(entered);
}

#[test]
fn the_innermost_broker_wins_and_an_explicit_one_wins_over_it() {
    let (outer, inner) = (named("outer"), named("inner"));
    let _outer = outer.enter();
    {
        let _inner = inner.enter();
        assert_eq!(ask(&live_client()).unwrap(), "inner");
        assert_eq!(
            ask(&live_client().with_broker(outer.clone())).unwrap(),
            "outer"
        );
    }
    assert_eq!(ask(&live_client()).unwrap(), "outer");
}

#[test]
fn bind_and_in_cassette_carry_the_broker_to_another_thread() {
    let (home, away) = (named("home"), named("away"));
    let _entered = home.enter();
    assert_eq!(elsewhere(|| ask(&live_client())), Err(ErrorKind::NoBroker));
    let (closure, future) = (
        bind(|| ask(&live_client())),
        async { ask(&live_client()) }.in_cassette(),
    );
    let answers = elsewhere(|| {
        let _entered = away.enter();
        [
            closure(),
            block_on(async { tokio::spawn(future).await.unwrap() }),
            ask(&live_client()),
        ]
    });
    assert_eq!(answers.map(Result::unwrap), ["home", "home", "away"]);
}

#[test]
fn a_client_follows_the_test_that_built_it_until_another_test_uses_it() {
    let (first, second) = (named("first"), named("second"));
    let _entered = first.enter();
    let client = live_client();
    assert_eq!(elsewhere(|| ask(&client)).unwrap(), "first");
    let in_second_test = || {
        let _entered = second.enter();
        ask(&client)
    };
    assert_eq!(elsewhere(in_second_test).unwrap(), "second");
    assert_eq!(elsewhere(|| ask(&client)), Err(ErrorKind::NoBroker));
    assert_eq!(ask(&client).unwrap(), "first");
}

#[test]
fn a_task_does_not_inherit_the_broker_that_another_task_entered() {
    let broker = named("mine");
    block_on(async {
        let _entered = broker.enter();
        assert_eq!(
            tokio::spawn(async { ask(&live_client()) }).await.unwrap(),
            Err(ErrorKind::NoBroker)
        );
        assert_eq!(ask(&live_client()).unwrap(), "mine");
    });
}

#[test]
fn a_call_after_the_end_is_refused_and_never_live() {
    for mode in [Mode::Replay, Mode::Record, Mode::Auto] {
        let broker = recorded([]).broker(mode);
        let entered = broker.enter();
        let (built_here, bound) = (live_client(), bind(|| ask(&live_client().allow_live())));
        drop(entered);
        broker.finish().unwrap();
        let explicit = live_client().with_broker(broker).allow_live();
        assert_eq!(
            [ask(&built_here), bound(), ask(&explicit)],
            [const { Err(ErrorKind::NoBroker) }; 3],
            "{mode}"
        );
    }
}
