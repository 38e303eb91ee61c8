//! Functions that overlap end in the order that they were recorded in.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use replay_runtime::{InCassette, Mode, bind, call, call_async};
use tokio::runtime::Builder;
use tokio::time::{sleep, timeout};

use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

async fn lookup(name: &'static str, seconds: u64) -> String {
    let real = async move {
        sleep(Duration::from_secs(seconds)).await;
        name.to_owned()
    };
    call_async("lookup", name, real).await
}

#[test]
fn the_same_function_wins_a_race_under_a_paused_clock() {
    let race = || {
        let mut builder = Builder::new_current_thread();
        let runtime = builder.enable_time().start_paused(true).build().unwrap();
        let race = async {
            let slow = tokio::spawn(lookup("slow", 3).in_cassette());
            let quick = tokio::spawn(lookup("quick", 1).in_cassette());
            let medium = tokio::spawn(lookup("medium", 2).in_cassette());
            tokio::select! {
                name = slow => name,
                name = quick => name,
                name = medium => name,
            }
        };
        runtime.block_on(async { timeout(Duration::from_secs(30), race).await })
    };
    let tape = Tape::new();
    assert_eq!(tape.passing(Mode::Record, race).unwrap().unwrap(), "quick");
    for _ in 0..50 {
        assert_eq!(tape.passing(Mode::Replay, race).unwrap().unwrap(), "quick");
    }
}

#[test]
fn a_blocking_call_waits_for_the_call_that_released_it() {
    let queue = || {
        let log = Mutex::new(Vec::new());
        thread::scope(|scope| {
            scope.spawn(bind(|| {
                let item: u8 = call("pop", &(), || 0);
                log.lock().unwrap().push(format!("popped {item}"));
            }));
            thread::sleep(Duration::from_millis(50));
            log.lock().unwrap().push("pushing".to_owned());
            call("push", &7, || false);
        });
        log.into_inner().unwrap()
    };
    let tape = Tape::new().holding(
        r#"{"format": 2, "entries": [
            {"order": [{"from": "start", "after_calls": 1}],
             "request": {"protocol": "call", "action": "pop", "target": ""},
             "response": {"chunks": [{"text": "7"}]}},
            {"order": [{"from": "start", "after_answers": 1}],
             "request": {"protocol": "call", "action": "push", "target": "", "body": {"text": "7"}},
             "response": {"chunks": [{"text": "true"}]}}
        ]}"#,
    );
    assert_eq!(tape.passing(Mode::Replay, queue), ["pushing", "popped 7"]);
}

#[test]
fn a_mistake_in_an_order_is_reported() {
    for (order, cause) in [
        (r#"[{"from": "middle"}]"#, "`from` is"),
        (r#"[{"after_calls": -1}]"#, "whole number"),
        (r#"[{"from": "end"}, {"from": 0}]"#, "a later part"),
    ] {
        let file = format!(r#"{{"format": 2, "entries": [{{"order": {order}}}]}}"#);
        let error = Tape::new()
            .holding(file)
            .builder(Mode::Replay)
            .build()
            .unwrap_err();
        assert_mentions(error.to_string(), &[cause]);
    }
}

#[test]
fn an_order_that_names_calls_which_are_gone_still_replays() {
    let tape = Tape::new().holding(format!(
        r#"{{"format": 2, "entries": [
            {{"order": [{{"from": "start", "after_calls": {0}, "after_answers": {0}}}, {{"from": "end"}}],
             "request": {{"protocol": "call", "action": "now", "target": ""}},
             "response": {{"chunks": [{{"text": "7"}}]}}}}
        ]}}"#,
        usize::MAX
    ));
    assert_eq!(tape.passing(Mode::Replay, || call("now", &(), || 0)), 7);
}
