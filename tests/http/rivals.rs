//! Tasks that make nearly the same call at once, and values that one task makes up for another.

use std::iter::{once, repeat_n};

use futures_util::future::join_all;
use replay_runtime::Mode;
use replay_runtime::http::Listen;
use serde_json::{Value, json};

use crate::adapters::plain;
use crate::answer::Fetch;
use crate::rig::{Http, Rig, count};
use crate::support::reply::{Gate, Reply};
use crate::support::tape::Tape;
use crate::support::upstream::Upstream;

through!(every_adapter:
    tasks_that_differ_in_language_get_their_own_answers,
    a_hundred_users_who_log_in_at_once_get_their_own_profiles,
    an_answer_echoes_an_id_that_a_later_call_made_up,
    a_pushed_event_echoes_an_id_that_a_later_call_made_up,
);

/// Records, replays, and records again. Only the first run may write the file.
async fn assert_steady(rig: &Rig, calls: impl AsyncFn(&Http, u64)) {
    let modes = once(Mode::Record)
        .chain(repeat_n(Mode::Replay, count("REPLAYS", 2)))
        .chain(repeat_n(Mode::Record, count("RECORDINGS", 1)));
    for (run, mode) in (0..).zip(modes) {
        let (_, verdict) = rig.run(mode, async |http| calls(http, run).await).await;
        assert_eq!(verdict.unwrap().saved(), run == 0, "run {run}");
    }
}

fn shuffled<T>(items: impl IntoIterator<Item = T>, seed: u64) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    fastrand::Rng::with_seed(seed).shuffle(&mut items);
    items
}

async fn tasks_that_differ_in_language_get_their_own_answers(rig: Rig) {
    let api = Upstream::start(|seen| Reply::text(seen.header("accept-language").unwrap()));
    assert_steady(&rig, async |http, run| {
        let ask = async |language| {
            let request = http
                .get(api.url("/lang"))
                .header("accept-language", language);
            assert_eq!(request.text().await, language);
        };
        join_all(shuffled(["de", "en", "fr", "ja"], run).into_iter().map(ask)).await;
    })
    .await;
}

async fn a_hundred_users_who_log_in_at_once_get_their_own_profiles(rig: Rig) {
    let api = Upstream::start(|seen| match seen.target.strip_prefix("/login/") {
        Some(user) => {
            let token = format!("{:032x}-{user}", fastrand::u128(..));
            Reply::json(json!({"access_token": token}).to_string())
        }
        None => Reply::text(
            seen.header("authorization")
                .unwrap()
                .split_once('-')
                .unwrap()
                .1,
        ),
    });
    assert_steady(&rig, async |http, run| {
        let session = async |user: u8| {
            let login = http
                .post(api.url(&format!("/login/{user}")))
                .answer()
                .await
                .json();
            let request = http
                .get(api.url("/me"))
                .bearer_auth(login["access_token"].as_str().unwrap());
            assert_eq!(request.text().await, user.to_string());
        };
        join_all(shuffled(0..100, run).into_iter().map(session)).await;
    })
    .await;
}

/// `/watch` gets `reply`, whose gate opens once an order has been placed.
async fn watch_an_order(rig: Rig, reply: fn(&Gate, &str) -> Reply) {
    let rig = rig.with(|b| b.generated(["uuid"]));
    for mode in [Mode::Record, Mode::Replay] {
        let id = uuid::Uuid::new_v4().to_string();
        let placed = Gate::new();
        let watching = Gate::new();
        let api = Upstream::start({
            let id = id.clone();
            let watching = watching.clone();
            move |seen| {
                if seen.target == "/watch" {
                    watching.open();
                    return reply(&placed, &id);
                }
                placed.open();
                Reply::text("placed")
            }
        });
        let calls = async |http: &Http| {
            let place = async {
                match mode {
                    Mode::Record => watching.pass().await,
                    _ => tokio::task::yield_now().await,
                }
                http.post(api.url("/orders"))
                    .json(&json!({"id": id}))
                    .text()
                    .await
            };
            tokio::join!(http.get(api.url("/watch")).text(), place).0
        };
        let seen = rig.passes(mode, calls).await;
        let order: Value = serde_json::from_str(seen.rsplit("data: ").next().unwrap()).unwrap();
        assert_eq!(order["id"], id, "{mode}");
    }
}

async fn an_answer_echoes_an_id_that_a_later_call_made_up(rig: Rig) {
    watch_an_order(rig, |placed, id| {
        let mut reply = Reply::nothing().wait(placed);
        reply.0.extend(Reply::json(json!({"id": id}).to_string()).0);
        reply
    })
    .await;
}

async fn a_pushed_event_echoes_an_id_that_a_later_call_made_up(rig: Rig) {
    watch_an_order(rig, |placed, id| {
        let stream = Reply::stream("text/event-stream").chunk("data: ready\n\n");
        stream
            .wait(placed)
            .chunk(format!("data: {}\n\n", json!({"id": id})))
            .end()
    })
    .await;
}

/// Each task starts only once the one that `order` names before it has made its call.
async fn ask_three_servers(http: &Http, order: [usize; 3], is_live: bool) {
    let names = ["shop", "bank", "mail"];
    let turns = [(); 3].map(|()| Gate::new());
    let servers = names
        .map(|name| Upstream::start(move |_| Reply::text(if is_live { name } else { "live" })));
    let tasks = [0, 1, 2].map(|task| {
        let request = http.get(servers[task].url("/health"));
        let place = order.iter().position(|own| *own == task).unwrap();
        let own_turn = turns[place].clone();
        let next_turn = turns[(place + 1) % 3].clone();
        tokio::spawn(async move {
            own_turn.pass().await;
            tokio::join!(request.text(), async { next_turn.open() }).0
        })
    });
    turns[0].open();
    for (task, name) in tasks.into_iter().zip(names) {
        assert_eq!(task.await.unwrap(), name, "{order:?}");
    }
}

through!([middleware, client, layer]: three_servers_on_random_ports_each_answer_their_own_task);

async fn three_servers_on_random_ports_each_answer_their_own_task(rig: Rig) {
    let modes = [Mode::Record, Mode::Replay, Mode::Replay, Mode::Record];
    let orders = [[1, 2, 0], [2, 1, 0], [0, 2, 1], [2, 0, 1]];
    for (run, (mode, order)) in modes.into_iter().zip(orders).enumerate() {
        let calls = async |http: &Http| ask_three_servers(http, order, mode == Mode::Record).await;
        let (_, verdict) = rig.run(mode, calls).await;
        assert_eq!(verdict.unwrap().saved(), run == 0, "run {run}");
    }
}

#[tokio::test]
async fn servers_are_told_apart_by_the_order_in_which_their_listeners_start() {
    let tape = Tape::new();
    for (mode, order) in [(Mode::Record, [1, 0]), (Mode::Replay, [0, 1])] {
        let broker = tape.broker(mode);
        let names = ["shop", "bank"];
        let upstreams = names.map(|name| Upstream::start(move |_| Reply::text(name)));
        let listen = || Listen::new().with_broker(broker.clone());
        let servers = upstreams
            .each_ref()
            .map(|api| listen().server(&api.url("")).unwrap());
        let http: Http = plain().no_proxy().build().unwrap().into();
        for index in order {
            assert_eq!(
                http.get(format!("{}/health", servers[index].url()))
                    .text()
                    .await,
                names[index]
            );
        }
        broker.finish().unwrap();
    }
}
