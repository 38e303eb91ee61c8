//! Values that the client makes up.

use replay_runtime::{ErrorKind, Mode, Request};
use serde_json::{Value, json};

use crate::support::messages::{FORM, get, ok, plain, post, upload};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::values::{call, generating, new_id, now_millis};

/// Records `test`, and runs it in every other mode. The file must stay as another recording has it.
#[track_caller]
fn round_trip(tape: &Tape, test: impl Fn()) {
    tape.passing(Mode::Record, &test);
    let file = tape.text();
    for mode in [Mode::Replay, Mode::Auto, Mode::Verify, Mode::Record] {
        let outcome = tape.within(mode, &test).1.unwrap();
        assert_eq!(outcome.changes(), [], "{mode}");
        assert_eq!(tape.text(), file, "{mode}");
    }
    let other = tape.blank();
    other.passing(Mode::Record, &test);
    assert_eq!(other.text(), file);
    assert_eq!(tape.cassette().check(&Default::default()), []);
}

/// The present as RFC 3339, with this many milliseconds and this zone.
fn iso_now(millis: u64, zone: &str) -> String {
    let date = date_and_time(now_millis() / 1000);
    format!("{date}.{millis:03}{zone}")
}

fn date_and_time(seconds: u64) -> String {
    let connection = rusqlite::Connection::open_in_memory().unwrap();
    let query = "SELECT strftime('%Y-%m-%dT%H:%M:%S', ?1, 'unixepoch')";
    connection
        .query_row(query, [seconds as i64], |row| row.get(0))
        .unwrap()
}

fn place_and_fetch(id: Value, at: Value) {
    let order = json!({"id": id, "at": at, "item": "tea"});
    assert_eq!(call(post("/orders", &order), ok(&order)), order);
    let path = format!("/orders/{}", id.to_string().trim_matches('"'));
    let stored = json!({"order": order, "link": format!("https://api.test{path}?v=2")});
    assert_eq!(call(get(&path), ok(&stored)), stored);
}

#[test]
fn a_new_uuid_and_the_time_are_followed_through_requests_and_responses() {
    let times: [fn() -> Value; 4] = [
        || iso_now(fastrand::u64(..1000), "Z").into(),
        || now_millis().into(),
        || (now_millis() / 1000 - fastrand::u64(..60)).into(),
        || ((now_millis() / 1000) as f64 + f64::from(fastrand::u8(1..8)) / 8.0).into(),
    ];
    for now in times {
        for items in [&["uuid", "time"], &["$.id", "$.at"]] {
            let tape = generating(items);
            round_trip(&tape, || place_and_fetch(new_id().into(), now()));
            assert_mentions(tape.text(), &["/orders/GENERATED_uuid_1"]);
        }
    }
}

#[test]
fn a_selector_follows_a_value_of_any_shape() {
    let ids: [fn() -> Value; 3] = [
        || format!("ord_{:x}", fastrand::u64(..)).into(),
        || fastrand::u32(100_000..900_000_000).into(),
        || fastrand::u8(10..).into(),
    ];
    for id in ids {
        round_trip(&generating(&["$.id"]), || {
            place_and_fetch(id(), "noon".into())
        });
    }
}

#[test]
fn a_value_may_first_appear_in_a_query_a_form_or_a_header() {
    let requests: [fn(&str) -> Request; 3] = [
        |value| {
            get(&format!(
                "/?state={}",
                value.replace(' ', "%20").replace('"', "%22")
            ))
        },
        |value| upload("/", FORM, format!("state={}", value.replace(' ', "+"))),
        |value| get("/").with_header("x-state", value),
    ];
    for request in requests {
        let tape = generating(&["query:state", "$.state", "header:x-state"]);
        round_trip(&tape, || {
            let value = format!("a \"{}\"", fastrand::u64(..));
            assert_eq!(
                call(request(&value), ok(json!({"echo": value})))["echo"],
                value
            );
        });
    }
}

#[test]
fn a_uuid_is_followed_in_other_protocols_spellings_and_keys() {
    round_trip(&generating(&["uuid"]), || {
        let id = new_id();
        call(Request::new("kv", "SET", format!("lock:{id}")), ok("1"));
        let answer = json!({&id: id.to_uppercase(), "simple": id.replace('-', "")});
        assert_eq!(call(Request::new("kv", "SCAN", ""), ok(&answer)), answer);
    });
}

#[test]
fn a_wrong_id_later_is_a_miss() {
    for items in [&["uuid"], &["$.id"]] {
        let tape = generating(items);
        let calls = |first: &str, second: &str, fetched: &str| {
            [
                post("/orders", json!({"id": first})),
                post("/orders", json!({"id": second})),
                get(&format!("/orders/{fetched}")),
            ]
        };
        let [a, b, c, d] = [(); 4].map(|()| new_id());
        tape.record(calls(&a, &b, &a).map(|request| (request, plain(""))));
        tape.replay(calls(&c, &d, &c)).passed();
        for wrong in [
            calls(&c, &d, &d),
            calls(&c, &d, &new_id()),
            calls(&c, &c, &c),
        ] {
            tape.replay(wrong).failed(ErrorKind::Miss);
        }
    }
}

#[test]
fn what_a_service_mentioned_first_is_matched_as_it_is() {
    let tape = generating(&["uuid", "time", "$.id"]);
    let issued = json!({"id": new_id(), "at": iso_now(123, "Z")});
    tape.record([
        (get("/new"), ok(&issued)),
        (post("/use", &issued), plain("")),
    ]);
    assert_omits(tape.text(), &["GENERATED"]);
    tape.replay([get("/new"), post("/use", &issued)]).passed();
    for (field, other) in [("id", new_id()), ("at", iso_now(456, "Z"))] {
        let mut changed = issued.clone();
        changed[field] = other.into();
        tape.replay([get("/new"), post("/use", changed)])
            .failed(ErrorKind::Miss);
    }
}

#[test]
fn only_a_current_time_and_a_real_uuid_are_generated() {
    let tape = generating(&["uuid", "time"]);
    let at = |value: Value| post("/", json!({"at": value}));
    let now = now_millis();
    assert!(tape.matches(at(now.into()), at((now + 5).into())));
    assert!(!tape.matches(at(now.into()), at((now + 3_600_000).into())));
    assert!(!tape.matches(at(now.into()), at(now.to_string().into())));
    assert!(!tape.matches(
        at("2020-01-01T00:00:00Z".into()),
        at("2020-01-02T00:00:00Z".into())
    ));
    assert!(!tape.matches(
        at(new_id().into()),
        at(uuid::Uuid::nil().to_string().into())
    ));
    assert!(!tape.matches(at(new_id().into()), at("none".into())));
}

#[test]
fn times_that_were_equal_while_recording_need_not_be_in_replay() {
    let tape = generating(&["uuid", "time"]);
    let run = |step: u64| {
        let second = now_millis() / 1000 - 10 * step;
        assert!(call(get("/clock"), ok(json!(second))).is_number());
        let orders = [0, 1, 2].map(|n| json!({"id": new_id(), "at": second + n * step}));
        for order in &orders {
            call(post("/orders", order), ok("{}"));
        }
        assert_eq!(call(get("/orders"), ok(json!(orders))), json!(orders));
    };
    tape.passing(Mode::Record, || run(0));
    tape.passing(Mode::Replay, || run(1));
    tape.passing(Mode::Replay, || run(0));
}

#[test]
fn a_time_that_the_service_writes_in_its_own_way_is_followed() {
    let tape = generating(&["time"]);
    let run = |millis| {
        let at = iso_now(millis, "Z");
        let answer = call(post("/", json!([at])), ok(json!(at.replace('Z', "+00:00"))));
        assert_eq!(answer.as_str().unwrap()[..23], at[..23]);
    };
    tape.passing(Mode::Record, || run(1));
    tape.passing(Mode::Replay, || run(2));
}

#[test]
fn it_does_not_matter_which_task_made_its_id_first() {
    let tape = Tape::new().with(|b| b.generated(["uuid"]).ordered(false));
    let run = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut orders: Vec<_> = (0..20)
            .map(|item| json!({"id": new_id(), "item": item}))
            .collect();
        rng.shuffle(&mut orders);
        for order in &orders {
            assert_eq!(call(post("/orders", order), ok(order)), *order);
        }
        rng.shuffle(&mut orders);
        for order in &orders {
            let path = format!("/orders/{}", order["id"].as_str().unwrap());
            assert_eq!(call(get(&path), ok(order)), *order);
        }
    };
    tape.passing(Mode::Record, || run(1));
    let file = tape.text();
    for seed in 2..6 {
        tape.passing(Mode::Replay, || run(seed));
        tape.passing(Mode::Record, || run(seed));
        assert_eq!(tape.text(), file);
    }
}

#[test]
fn auto_adds_a_call_that_shares_an_id_with_recorded_ones() {
    let tape = generating(&["uuid"]);
    let run = |is_longer: bool| {
        let id = new_id();
        if is_longer {
            let ids = json!([new_id(), id]);
            assert_eq!(call(post("/audit", &ids), ok(&ids)), ids);
        }
        place_and_fetch(id.into(), "noon".into());
    };
    tape.passing(Mode::Record, || run(false));
    tape.passing(Mode::Auto, || run(true));
    tape.passing(Mode::Replay, || run(true));
}

#[test]
fn a_sealed_cassette_follows_values_too() {
    let tape = Tape::new().with(|b| b.generated(["uuid", "time"]).sealed(true));
    round_trip(&tape, || {
        place_and_fetch(new_id().into(), now_millis().into())
    });
}

#[test]
fn a_recording_without_the_setting_still_replays_under_it() {
    let tape = Tape::new();
    let id = new_id();
    let fixed = || call(get(&format!("/{id}")), ok("1"));
    tape.passing(Mode::Record, fixed);
    tape.with(|b| b.generated(["uuid"]))
        .passing(Mode::Replay, fixed);
}

#[test]
fn a_generated_secret_is_redacted_and_not_followed() {
    let tape = generating(&["uuid"]);
    let password = new_id();
    let login = |password: &str| post("/login", json!({"password": password}));
    tape.record([(login(&password), plain(format!("hello {password}")))]);
    assert_omits(tape.text(), &[&password, "GENERATED"]);
    tape.replay([login(&new_id())]).passed();
}

#[test]
fn an_unknown_kind_is_refused_with_the_known_ones() {
    let error = generating(&["ulid"])
        .builder(Mode::Record)
        .build()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Settings);
    assert_mentions(error, &["`ulid`", "`uuid`, `time`, `port`"]);
}

#[test]
fn todays_date_in_a_sentence_is_a_time() {
    let today = &date_and_time(now_millis() / 1000)[..10];
    let tape = generating(&["time"]);
    round_trip(&tape, || {
        let prompt = json!({"prompt": format!("Today is {today}. It began on 2019-05-04.")});
        assert_eq!(call(post("/", &prompt), ok(&prompt)), prompt);
    });
    assert_mentions(
        tape.text(),
        &["Today is GENERATED_time_1. It began on 2019-05-04."],
    );
}

#[test]
fn an_expiry_keeps_its_unit_and_its_distance_from_now() {
    let tape = generating(&["time"]);
    let lease = |at: u64| post("/", json!({"expires": at}));
    tape.record([(lease(now_millis() + 300_000), ok("{}"))]);
    tape.replay([lease(now_millis() + 300_000)]).passed();
    for wrong in [now_millis() - 300_000, now_millis() / 1000 + 300] {
        let report = tape.replay([lease(wrong)]).failed(ErrorKind::Miss);
        assert_mentions(report, &["unix millis, now + 5 min"]);
    }
}
