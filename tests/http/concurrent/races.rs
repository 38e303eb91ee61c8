//! Races, siblings and background tasks take the path that they took while recording.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::FuturesUnordered;
use replay_runtime::{ErrorKind, Mode};

use super::repeat::Threads;
use crate::adapters::Adapter;
use crate::answer::{Fetch, read_events};
use crate::rig::{Http, Rig, count};
use crate::support::reply::{Gate, Reply};
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::upstream::Upstream;

/// Makes one test for each adapter out of each `fn(Rig)` named.
macro_rules! through_adapters {
    ($($case:ident),+ $(,)?) => {
        $(mod $case {
            #[test]
            fn middleware() {
                super::$case(super::Rig::new(super::Adapter::Middleware));
            }

            #[test]
            fn client() {
                super::$case(super::Rig::new(super::Adapter::Client));
            }
        })+
    };
}

through_adapters!(
    an_early_error_leaves_its_sibling_behind,
    the_same_call_wins_a_race,
    a_spawned_call_that_nobody_awaits_is_made,
    answers_come_in_their_recorded_order,
    a_push_comes_after_its_cause,
    a_background_poller_makes_its_recorded_calls,
    four_tasks_each_get_their_own_language,
    three_new_servers_each_answer_their_own_task,
);

/// `/slow` never answers. Any other path does once `/slow` has come, and `/fail` with a 503.
fn with_a_slow_call() -> Upstream {
    let has_slow = Gate::new();
    Upstream::start(move |seen| {
        let reply = match &seen.target[..] {
            "/slow" => {
                has_slow.open();
                return Reply::nothing().hang();
            }
            "/fail" => Reply::status(503).body(""),
            target => Reply::text(target),
        };
        reply.after(20).behind(&has_slow)
    })
}

async fn status(http: &Http, url: String) -> Result<u16, u16> {
    let status = http.get(url).answer().await.status;
    if status == 200 {
        Ok(status)
    } else {
        Err(status)
    }
}

fn an_early_error_leaves_its_sibling_behind(rig: Rig) {
    let api = with_a_slow_call();
    rig.is_steady(Err(503), async |http| {
        tokio::try_join!(
            status(&http, api.url("/fail")),
            status(&http, api.url("/slow"))
        )
    });
}

fn the_same_call_wins_a_race(rig: Rig) {
    let api = with_a_slow_call();
    rig.is_steady("/quick".to_owned(), async |http| {
        tokio::select! {
            text = http.get(api.url("/quick")).text() => text,
            text = http.get(api.url("/slow")).text() => text,
        }
    });
}

fn a_spawned_call_that_nobody_awaits_is_made(rig: Rig) {
    // Each is answered once the other has come, so that they overlap in every recording.
    let [has_event, has_work] = [Gate::new(), Gate::new()];
    let api = Upstream::start(move |seen| {
        if seen.target == "/event" {
            has_event.open();
            return Reply::text("noted").behind(&has_work);
        }
        has_work.open();
        Reply::text("done").after(200).behind(&has_event)
    });
    rig.is_steady("done".to_owned(), async |http| {
        tokio::spawn(http.post(api.url("/event")).send());
        http.get(api.url("/work")).text().await
    });
}

fn answers_come_in_their_recorded_order(rig: Rig) {
    // The service answers each call once the test has seen the answer before.
    let turns = [Gate::new(), Gate::new(), Gate::new()];
    let api = Upstream::start({
        let turns = turns.clone();
        move |seen| {
            let number: usize = seen.target[1..].parse().unwrap();
            Reply::text(number.to_string()).behind(&turns[number])
        }
    });
    let expected = vec!["0".to_owned(), "1".to_owned(), "2".to_owned()];
    for threads in [Threads::One, Threads::Several] {
        let is_live = AtomicBool::new(true);
        let replays = count("REPLAYS", 3);
        let live = rig.fresh().replays_alike(threads, replays, async |http| {
            let call = |path| http.get(api.url(path)).text();
            let mut calls: FuturesUnordered<_> = ["/2", "/0", "/1"].map(call).into_iter().collect();
            let is_live = is_live.swap(false, Ordering::Relaxed);
            let mut seen = Vec::new();
            for turn in &turns {
                if is_live {
                    turn.open();
                }
                seen.extend(calls.next().await);
            }
            seen
        });
        assert_eq!(live, expected);
    }
}

fn a_push_comes_after_its_cause(rig: Rig) {
    let is_published = Gate::new();
    let api = Upstream::start(move |seen| {
        if seen.target == "/publish" {
            is_published.open();
            return Reply::text("ok");
        }
        let opening = Reply::stream("text/event-stream").chunk("data: hello\n\n");
        opening.wait(&is_published).chunk("data: news\n\n").end()
    });
    rig.is_steady(vec!["publishing", "news"], async |http| {
        let log = Arc::new(Mutex::new(Vec::new()));
        let mut events = http.get(api.url("/events")).send().await.unwrap();
        read_events(&mut events, "\n\n", 1).await;
        let listener = tokio::spawn({
            let log = log.clone();
            async move {
                events.text().await.unwrap();
                log.lock().unwrap().push("news");
            }
        });
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        log.lock().unwrap().push("publishing");
        http.post(api.url("/publish")).text().await;
        listener.await.unwrap();
        log.lock().unwrap().clone()
    });
}

/// A cassette of `/a` and `/b` at once, and a service that would answer them.
fn overlapping_pair() -> (Rig, Upstream) {
    let has_b = Gate::new();
    let api = Upstream::start(move |seen| {
        if seen.target == "/a" {
            return Reply::text("a").behind(&has_b);
        }
        has_b.open();
        Reply::text("b")
    });
    let rig = Rig::new(Adapter::Middleware);
    rig.replays_alike(Threads::One, 1, async |http| {
        tokio::join!(
            http.get(api.url("/a")).text(),
            http.get(api.url("/b")).text()
        )
    });
    (rig, api)
}

#[test]
fn calls_that_overlapped_may_be_made_one_by_one() {
    let (rig, api) = overlapping_pair();
    assert_mentions(rig.tape.text(), &[r#"{"from": "start", "after_calls": 1"#]);
    let (texts, verdict) = rig.run_on(Threads::One, Mode::Replay, async |http| {
        http.get(api.url("/a")).text().await + &http.get(api.url("/b")).text().await
    });
    verdict.unwrap();
    assert_eq!(texts, "ab");
}

#[test]
fn a_call_that_overlapped_and_was_answered_is_still_needed() {
    let (rig, api) = overlapping_pair();
    let only_a = async |http: Http| http.get(api.url("/a")).text().await;
    let (_, verdict) = rig.run_on(Threads::One, Mode::Replay, only_a);
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Unused);
}

#[test]
fn a_call_that_was_given_up_need_not_be_made() {
    let api = with_a_slow_call();
    let rig = Rig::new(Adapter::Middleware).with(|builder| builder.ordered(true));
    rig.replays_alike(Threads::One, 1, async |http| {
        tokio::try_join!(
            status(&http, api.url("/slow")),
            status(&http, api.url("/fail"))
        )
    })
    .unwrap_err();
    let file = rig.tape.text();
    assert_mentions(&file, &[r#""use": "optional""#]);

    let only_one = async |http: Http| status(&http, api.url("/fail")).await;
    for mode in [Mode::Replay, Mode::Auto] {
        let (seen, verdict) = rig.run_on(Threads::One, mode, only_one);
        assert_eq!(seen, Err(503));
        assert!(!verdict.unwrap().saved());
    }
}

#[test]
fn sequential_code_stores_no_order() {
    let api = Upstream::start(|seen| match &seen.target[..] {
        "/events" => Reply::stream("text/event-stream")
            .chunk("data: 1\n\n")
            .chunk("data: 2\n\n")
            .end(),
        _ => Reply::text("plain"),
    });
    for adapter in [Adapter::Middleware, Adapter::Client] {
        let rig = Rig::new(adapter);
        rig.replays_alike(Threads::Several, 1, async |http| {
            for path in ["/", "/events", "/", "/events"] {
                http.get(api.url(path)).text().await;
            }
        });
        assert_omits(
            rig.tape.text(),
            &[r#""order""#, r#""use""#, r#""conversation""#],
        );
    }
}

#[test]
fn a_new_call_under_auto_keeps_the_order_of_the_others() {
    let (rig, api) = overlapping_pair();
    let (_, verdict) = rig.run_on(Threads::One, Mode::Auto, async |http| {
        tokio::join!(
            http.get(api.url("/a")).text(),
            http.get(api.url("/b")).text()
        );
        http.get(api.url("/c")).text().await
    });
    assert!(verdict.unwrap().saved());
    assert_mentions(
        rig.tape.text(),
        &["/c", r#"{"from": "start", "after_calls": 1"#],
    );
}

#[test]
fn a_caller_that_gets_the_entry_of_an_equal_call_that_was_given_up_is_answered() {
    let has_first = Gate::new();
    let api = Upstream::start({
        let has_first = has_first.clone();
        move |seen| {
            if seen.index > 0 {
                return Reply::text("settings");
            }
            has_first.open();
            Reply::nothing().hang()
        }
    });
    let rig = Rig::new(Adapter::Middleware);
    let background_first = async |http: Http| {
        tokio::spawn(http.get(api.url("/")).send());
        has_first.pass().await;
        http.get(api.url("/")).text().await
    };
    let main_first = async |http: Http| {
        tokio::spawn(http.get(api.url("/")).send());
        http.get(api.url("/")).text().await
    };
    rig.run_on(Threads::One, Mode::Record, background_first)
        .1
        .unwrap();
    let (text, verdict) = rig.run_on(Threads::One, Mode::Replay, main_first);
    verdict.unwrap();
    assert_eq!(text, "settings");
}

fn a_background_poller_makes_its_recorded_calls(rig: Rig) {
    let api = Upstream::start(|seen| match &seen.target[..] {
        "/work" => Reply::text("done").after(100),
        _ => Reply::text("alive"),
    });
    let replays = count("REPLAYS", 3) / 10 + 1;
    rig.replays_alike(Threads::One, replays, async |http| {
        let ping = http.get(api.url("/ping"));
        tokio::spawn(async move {
            loop {
                ping.try_clone().unwrap().text().await;
                tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            }
        });
        http.get(api.url("/work")).text().await
    });
}

#[test]
fn a_frozen_order_replays() {
    let api = Upstream::counter();
    let program = async |http: Http| {
        let call = |path| http.get(api.url(path)).text();
        let paths = ["/events", "/never", "/slow", "/quick"];
        let calls: FuturesUnordered<_> = paths.map(call).into_iter().collect();
        calls.take(3).collect::<Vec<_>>().await
    };
    let rig = Rig::new(Adapter::Middleware).frozen("format2/order");
    let (texts, verdict) = rig.run_on(Threads::One, Mode::Replay, program);
    verdict.unwrap();
    assert_eq!(texts, ["quick", "slow", "data: 1\n\ndata: 2\n\n"]);
}

fn four_tasks_each_get_their_own_language(rig: Rig) {
    const LANGUAGES: [&str; 4] = ["de", "en", "fr", "ja"];
    let api = Upstream::start(|seen| Reply::text(seen.header("accept-language").unwrap()));
    rig.is_steady(LANGUAGES.map(String::from).to_vec(), async |http| {
        let ask = |language| {
            let request = http
                .get(api.url("/lang"))
                .header("accept-language", language);
            tokio::spawn(async move { request.text().await })
        };
        try_join_all(LANGUAGES.map(ask)).await.unwrap()
    });
}

fn three_new_servers_each_answer_their_own_task(rig: Rig) {
    const NAMES: [&str; 3] = ["shop", "bank", "mail"];
    rig.is_steady(NAMES.map(String::from).to_vec(), async |http| {
        let servers = NAMES.map(|name| Upstream::start(move |_| Reply::text(name)));
        let ask = |server: &Upstream| {
            let request = http.get(server.url("/health"));
            tokio::spawn(async move { request.text().await })
        };
        try_join_all(servers.iter().map(ask)).await.unwrap()
    });
}
